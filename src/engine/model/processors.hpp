#pragma once

#include "pgcontend/platform/agenda.hpp"

#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/platform/random.hpp"

#include <deque>
#include <utility>

namespace pgcontend {

// The operating system's scheduler: which fibers have a hardware thread, and how fast those run.
// A fiber without one is off the agenda, whatever it holds.
class Processors {
public:
    Processors(const Machine& machine, Agenda& agenda, std::size_t fibers, std::uint64_t seed);

    // How many times longer work takes now than on a machine that is otherwise idle.
    double pace() const { return pace_; }
    // The share of the other cores that is busy.
    double load() const;
    // The hardware thread that it runs on, or last ran on, in the order of Topology::place_of.
    std::uint32_t thread_of(Fibers::Id fiber) const { return threads_of_[fiber]; }
    bool has_idle_thread() const { return running_.size() < threads_; }
    bool is_oversubscribed() const { return !queue_.empty(); }
    bool has_used_its_slice(Fibers::Id fiber, Ticks now) const {
        return is_oversubscribed() && now > tasks_[fiber].since + slice_;
    }

    // Each is for the current fiber, which must be first on the agenda. The last two leave it on
    // the agenda at `now` if it has a thread, and off it if it must queue.
    void leave(Fibers::Id fiber, Ticks now);
    void arrive(Fibers::Id fiber, Ticks now, bool was_woken);
    void yield(Fibers::Id fiber, Ticks now, bool was_woken);

    // How long the fiber has waited for a thread since this was last asked.
    Ticks take_time_queued(Fibers::Id fiber, Ticks now) {
        Task& task = tasks_[fiber];
        if (task.is_queued) task.time_queued += now - std::exchange(task.since, now);
        return std::exchange(task.time_queued, 0);
    }

private:
    struct Task {
        Ticks since = 0;       // When it got its thread, or joined the queue.
        Ticks unfinished = 0;  // Of what it was doing when it was preempted.
        std::size_t index = 0; // In running_.
        bool is_queued = false;
        Ticks time_queued = 0;
    };

    std::uint32_t idle_thread_near(std::uint32_t thread) const;
    void run(Fibers::Id fiber, std::size_t index, Ticks now);
    void enqueue(Fibers::Id fiber, Ticks now, Ticks unfinished);

    Agenda& agenda_;
    std::size_t threads_;
    std::size_t cores_;
    std::uint32_t sockets_;
    Ticks slice_;
    double wake_preemption_;
    std::vector<double> paces_; // By the number running.
    Random random_;

    std::vector<Task> tasks_;
    std::vector<std::uint32_t> threads_of_; // By fiber.
    std::vector<bool> is_busy_;             // By thread.
    std::vector<Fibers::Id> running_;
    std::deque<Fibers::Id> queue_;
    double pace_ = 1;
};

}
