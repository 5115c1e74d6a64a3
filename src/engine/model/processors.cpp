#include "processors.hpp"

#include <cmath>

namespace pgcontend {

namespace {

double busy_share(std::size_t running, std::size_t cores) {
    if (running <= 1) return 0;
    return running >= cores ? 1 : static_cast<double>(running - 1) / static_cast<double>(cores - 1);
}

double pace_with(const Machine& machine, std::uint32_t running) {
    if (running <= 1) return 1;
    const double cores = machine.cores();
    const double clock = 1 + machine.shared_clock_slowdown * (1 - 1.0 / running);
    const double crowding =
        1 + machine.all_core_slowdown *
                std::pow(busy_share(running, machine.cores()), machine.all_core_exponent);
    if (running <= machine.cores()) return clock * crowding;

    const double siblings_busy = (running - cores) / (machine.threads() - cores);
    return clock * crowding * running / (cores * (1 + (machine.smt_gain - 1) * siblings_busy));
}

}

Processors::Processors(const Machine& machine, Agenda& agenda, std::size_t fibers,
                       std::uint64_t seed)
    : agenda_(agenda), threads_(machine.threads()), cores_(machine.cores()),
      sockets_(machine.sockets), slice_(to_ticks(machine.time_slice)),
      wake_preemption_(machine.wake_preemption), random_(seed, UINT64_MAX), tasks_(fibers),
      threads_of_(fibers), is_busy_(threads_) {
    for (std::size_t fiber = 1; fiber < fibers; ++fiber)
        threads_of_[fiber] = static_cast<std::uint32_t>((fiber - 1) % threads_);
    for (std::uint32_t running = 0; running <= threads_; ++running)
        paces_.push_back(pace_with(machine, running));
}

double Processors::load() const {
    return busy_share(running_.size(), cores_);
}

void Processors::leave(Fibers::Id fiber, Ticks now) {
    const std::size_t index = tasks_[fiber].index;
    if (is_oversubscribed()) {
        const Fibers::Id next = queue_.front();
        queue_.pop_front();
        tasks_[next].time_queued += now - tasks_[next].since;
        threads_of_[next] = threads_of_[fiber];
        run(next, index, now);
        return;
    }
    is_busy_[threads_of_[fiber]] = false;
    running_[index] = running_.back();
    tasks_[running_.back()].index = index;
    running_.pop_back();
    pace_ = paces_[running_.size()];
}

void Processors::arrive(Fibers::Id fiber, Ticks now, bool was_woken) {
    if (has_idle_thread()) {
        threads_of_[fiber] = idle_thread_near(threads_of_[fiber]);
        is_busy_[threads_of_[fiber]] = true;
        running_.push_back(fiber);
        pace_ = paces_[running_.size()];
        run(fiber, running_.size() - 1, now);
    } else if (was_woken && random_.chance(wake_preemption_)) {
        const std::size_t index = random_.below(static_cast<std::uint32_t>(running_.size()));
        const Fibers::Id victim = running_[index];
        threads_of_[fiber] = threads_of_[victim];
        enqueue(victim, now, agenda_.time_of(victim) - now);
        run(fiber, index, now);
    } else {
        enqueue(fiber, now, 0);
    }
}

void Processors::yield(Fibers::Id fiber, Ticks now, bool was_woken) {
    leave(fiber, now);
    arrive(fiber, now, was_woken);
}

// As Linux does: the thread that it last had, or else another of that socket, or else any.
std::uint32_t Processors::idle_thread_near(std::uint32_t thread) const {
    if (!is_busy_[thread]) return thread;
    for (std::uint32_t other = thread % sockets_; other < threads_; other += sockets_)
        if (!is_busy_[other]) return other;
    return static_cast<std::uint32_t>(std::find(is_busy_.begin(), is_busy_.end(), false) -
                                      is_busy_.begin());
}

void Processors::run(Fibers::Id fiber, std::size_t index, Ticks now) {
    running_[index] = fiber;
    agenda_.schedule(fiber, now + tasks_[fiber].unfinished);
    tasks_[fiber] = {.since = now, .index = index, .time_queued = tasks_[fiber].time_queued};
}

void Processors::enqueue(Fibers::Id fiber, Ticks now, Ticks unfinished) {
    tasks_[fiber] = {.since = now,
                     .unfinished = unfinished,
                     .is_queued = true,
                     .time_queued = tasks_[fiber].time_queued};
    queue_.push_back(fiber);
    agenda_.schedule(fiber, Agenda::unscheduled);
}

}
