#include "modelled_machine.hpp"

namespace pgcontend {

namespace {

using namespace std::chrono_literals;

// A line that has not moved for this long is nobody else's concern, so its owner may use it out of
// turn, though it may not run further ahead of its last turn than the lead.
constexpr Ticks quiet_time = to_ticks(Duration(20us));
constexpr Ticks longest_lead = to_ticks(Duration(2us));
// No computation takes the same time twice. If it did, backends that had once missed each other at
// a lock would go on doing so.
constexpr Ticks longest_jitter = to_ticks(Duration(2us));

}

ModelledMachine::ModelledMachine(const Machine& machine, std::span<const std::byte> segment,
                                 std::uint32_t backends, std::uint32_t busy_backends,
                                 std::uint64_t seed)
    : machine_(machine), topology_(machine), coherence_(topology_, segment, backends),
      processors_(machine, agenda_, backends + 1, seed),
      private_work_(machine_, topology_, busy_backends), system_calls_(machine_, topology_),
      races_(seed, UINT64_MAX - 1),
      access_cost_(to_ticks(machine.cycle_ns * machine.manager_slowdown)),
      atomic_cost_(to_ticks(machine.atomic_ns)) {
    for (std::uint32_t thread = 0; thread < machine.threads(); ++thread)
        places_.push_back(topology_.place_of(thread));
    static constexpr WaitEvent host_never_waits = WaitEvent::none;
    processes_.reserve(backends + 1); // own_ points into it.
    own_ = &processes_.emplace_back(Process{&host_never_waits});
}

// Any misses of a backend alone are in its compute steps already.
void ModelledMachine::set_footprint(double bytes, double steps) {
    const double uncached = private_work_.share_crowded_out(bytes);
    // Shared data is pushed out too, and a miss that ends in memory takes about twice as long.
    plain_miss_share_ = machine_.plain_miss_share * (1 + uncached);
    const double missed_lines = bytes * uncached / cache_line_bytes;
    crowding_per_step_ = to_ticks(missed_lines * machine_.memory_ns / std::max(steps, 1.0));
}

void ModelledMachine::launch(std::function<void()> body, const WaitEvent& wait_event) {
    spawn([this, run = std::move(body)] {
        processors_.arrive(fibers_.current(), time_, false);
        follow_agenda();
        run();
        take_turn();
        processors_.leave(fibers_.current(), time_);
    });
    processes_.push_back({&wait_event});
}

ModelledMachine::Activities ModelledMachine::finish() {
    end_ = time_;
    for (Fibers::Id fiber = 1; fiber < processes_.size(); ++fiber) {
        Process& process = processes_[fiber];
        process.count(Activity::run_queue, processors_.take_time_queued(fiber, time_));
        // A fiber that is awake has run ahead of the host, most likely within a computation.
        const Ticks next = agenda_.time_of(fiber);
        Ticks& work = process.activities[static_cast<std::size_t>(Activity::work)];
        if (process.asleep_since < 0 && next != Agenda::unscheduled)
            work -= std::min(work, next - time_);
    }
    const Activities all = activities();
    run();
    return all;
}

ModelledMachine::Activities ModelledMachine::activities() const {
    Activities all{};
    for (const Process& process : std::span(processes_).subspan(1))
        std::ranges::transform(all, process.activities, all.begin(), std::plus{});
    return all;
}

std::uint64_t ModelledMachine::retries() const {
    std::uint64_t retries = 0;
    for (const Process& process : processes_)
        retries += process.retries;
    return retries;
}

void ModelledMachine::access(const void* address, std::size_t bytes, Access access,
                             std::memory_order) {
    Coherence::Line* const line = coherence_.line_at(address);
    if (!is_charged_ || line == nullptr) return;
    ++accesses_;
    unsettled_ += access_cost_;
    if (profiler_ != nullptr) [[unlikely]]
        return access_and_profile(coherence_.offset_of(address), bytes, line, access);
    if (access >= Access::load) {
        access_atomically(*line, access);
        return;
    }
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) % cache_line_bytes;
    for (Coherence::Line& each : std::span(line, (offset + bytes - 1) / cache_line_bytes + 1))
        access_plainly(each, access == Access::write);
}

void ModelledMachine::access_and_profile(std::size_t offset, std::size_t bytes,
                                         Coherence::Line* line, Access access) {
    const bool writes = access == Access::write || access > Access::load;
    const Ticks& lost = own_->activities[static_cast<std::size_t>(Activity::cache_lines)];
    for (const std::size_t end = offset + bytes; offset < end; ++line) {
        const std::size_t part =
            std::min(end - offset, cache_line_bytes - offset % cache_line_bytes);
        const Ticks before = lost;
        const Ticks transfer = access >= Access::load ? access_atomically(*line, access)
                                                      : access_plainly(*line, writes);
        std::optional<LineProfiler::Miss> miss;
        if (transfer != 0 && end_ == Agenda::unscheduled)
            miss = {lost - before, topology_.distance_of(transfer)};
        profiler_->record(static_cast<std::uint16_t>(fibers_.current()), offset, part, writes,
                          miss);
        offset += part;
    }
}

void ModelledMachine::lose_race(const void* address) {
    if (!is_charged_) return;
    ++own_->retries;
    if (profiler_ != nullptr && coherence_.line_at(address) != nullptr)
        profiler_->record_retry(coherence_.offset_of(address));
}

inline Ticks ModelledMachine::access_plainly(Coherence::Line& line, bool writes) {
    const Ticks miss = writes ? coherence_.write(line, place_) : coherence_.read(line, place_);
    if (miss != 0) stall(Activity::cache_lines, scaled(miss, plain_miss_share_));
    return miss;
}

// Operations take effect in the order in which they ask for the line, which is the order in which
// they get it. A core that gets it mostly has time for a few more before the next core's request is
// served. After a load it may not: then whoever asked meanwhile goes first, and the
// compare-and-swap that follows fetches the line again, and fails if they changed the word.
Ticks ModelledMachine::access_atomically(Coherence::Line& line, Access access) {
    settle();
    const bool in_burst = &line == burst_line_ && time_ < burst_until_;
    const bool is_own = access == Access::load ? Coherence::can_read(line, place_)
                                               : Coherence::can_write(line, place_);
    const bool is_quiet = is_own && time_ > line.free_at + quiet_time;
    if (!in_burst && (!is_quiet || time_ > last_turn_ + longest_lead)) take_turn();

    // Once a line is clean, its readers are served side by side.
    const bool occupies = access != Access::load || !line.was_read;
    const Ticks miss =
        access == Access::load ? coherence_.read(line, place_) : coherence_.write(line, place_);
    if (miss != 0) {
        const Ticks start = std::max(time_, line.free_at);
        if (occupies) line.free_at = start + scaled(miss, machine_.line_busy_share);
        // A store retires from the store buffer, while the core goes on.
        const Ticks wait = access == Access::store ? scaled(miss, machine_.plain_miss_share) : miss;
        stall(Activity::cache_lines, start - time_ + wait);
        const bool is_exposed = access == Access::load && races_.chance(machine_.lost_race_share);
        burst_until_ = is_exposed ? time_ : time_ + miss / 2;
    } else if (!in_burst) {
        burst_until_ = time_ + atomic_cost_;
    }
    burst_line_ = &line;
    if (access == Access::update) unsettled_ += atomic_cost_;
    return miss;
}

void ModelledMachine::fence(std::memory_order order) {
    if (order == std::memory_order_seq_cst) unsettled_ += atomic_cost_;
}

void ModelledMachine::pause() {
    if (in_host()) return;
    stall(Activity::spinning, to_ticks(machine_.pause_ns));
    burst_line_ = nullptr;
    if (!is_charged_) take_turn();
}

void ModelledMachine::sleep(Duration time) {
    if (!in_host()) take_turn();
    EventScheduler::sleep(time);
}

bool ModelledMachine::park(Channel& channel, Instant deadline) {
    if (!in_host()) take_turn();
    if (channel.posts == 0 && is_charged_) {
        spend(Activity::switching, in_guest(machine_.sleep_time));
        take_turn();
    }
    return EventScheduler::park(channel, deadline);
}

void ModelledMachine::unpark(Channel& channel) {
    if (is_charged_) take_turn();
    const Fibers::Id sleeper = channel.post();
    if (sleeper == Fibers::host || processes_[sleeper].asleep_since < 0) return;

    const double depth =
        std::min(1.0, static_cast<double>(time_ - processes_[sleeper].asleep_since) /
                          static_cast<double>(to_ticks(machine_.deep_idle_after)));
    const Duration deep_latency = std::max(machine_.deep_wake_latency, machine_.wake_latency);
    const Ticks latency =
        in_guest(machine_.wake_latency) + scaled(in_guest(deep_latency - machine_.wake_latency),
                                                 processors_.has_idle_thread() ? depth : 0);
    // Real wake-ups vary widely. Two chains of them at one LWLock would otherwise keep in step and
    // never merge, which makes a second steady state.
    wake(sleeper, scaled(latency, 0.5 + races_.fraction()));
    if (is_charged_) spend(Activity::switching, in_guest(machine_.wake_time));
}

Instant ModelledMachine::now() const {
    const Ticks unsettled = is_charged_ ? scaled(unsettled_, processors_.pace()) : 0;
    return epoch + to_duration(std::min(time_ + unsettled, end_));
}

// In pieces, so that a time slice can end within it and its pace can change.
void ModelledMachine::compute(Duration time) {
    if (!is_charged_) return;
    const Ticks piece = to_ticks(machine_.time_slice) / 16;
    const Ticks most_jitter = std::min(to_ticks(time) / 4, longest_jitter);
    const Ticks jitter = scaled(most_jitter, 2 * races_.fraction() - 1);
    for (Ticks left = to_ticks(time) + jitter; left > 0; left -= piece) {
        spend(Activity::work, std::min(left, piece));
        if (time_ - last_turn_ < piece) continue;
        ++pieces_;
        take_turn();
    }
}

void ModelledMachine::charge(Work work, std::size_t count) {
    unsettled_ += private_work_.cost_of(work, count);
    if (work == Work::step && is_charged_) spend(Activity::work, crowding_per_step_);
}

void ModelledMachine::touch_private(std::size_t working_set_bytes, std::size_t lines) {
    if (!is_charged_) return;
    stall(Activity::managers, private_work_.cost_of_touching(working_set_bytes, lines));
}

void ModelledMachine::system_call(SystemCall call, std::uint64_t count) {
    if (!is_charged_ || count == 0) return;
    const auto [activity, cpu_time, path] = system_calls_.cost_of(call);
    if (path != nullptr) pass_through(*path, count, activity);
    spend(activity, static_cast<Ticks>(count) * to_ticks(cpu_time));
}

void ModelledMachine::pass_through(LinuxPath& path, std::uint64_t calls, Activity activity) {
    // A few at a time, since the crowd on the path changes.
    constexpr std::uint64_t batch = 8;
    for (; calls > 0; calls -= std::min(calls, batch)) {
        take_turn();
        stall(activity, path.pass(time_, place_, std::min(calls, batch)));
    }
}

// The backend sleeps until its client has answered. On an idle machine that time is part of
// work_per_transaction; on a full one, the backend must get a thread again.
void ModelledMachine::await_client() {
    if (!is_charged_) return;
    spend(Activity::work, scaled(to_ticks(machine_.client_time), processors_.load()));
    if (!processors_.is_oversubscribed()) return;
    take_turn();
    processors_.yield(fibers_.current(), time_, true);
    follow_agenda();
}

// Returns when no other fiber is behind this one, and it has a thread.
void ModelledMachine::take_turn() {
    settle();
    yield_until(time_);
    if (processors_.has_used_its_slice(fibers_.current(), time_)) [[unlikely]] {
        processors_.yield(fibers_.current(), time_, false);
        follow_agenda();
    }
}

// Expects the fiber to have its turn. unpark() may bring the time forward.
void ModelledMachine::block_until(Ticks time) {
    const Fibers::Id fiber = fibers_.current();
    processors_.leave(fiber, time_);
    own_->asleep_since = time_;
    yield_until(time);

    own_->asleep_since = -1;
    processors_.arrive(fiber, time_, true);
    follow_agenda();
}

void ModelledMachine::resume() {
    const Fibers::Id fiber = fibers_.current();
    time_ = last_turn_ = agenda_.first_time();
    unsettled_ = 0;
    burst_line_ = nullptr;
    is_charged_ = fiber != Fibers::host && end_ == Agenda::unscheduled;
    own_ = &processes_[fiber];
    place_ = places_[processors_.thread_of(fiber)];
    own_->count(Activity::run_queue, processors_.take_time_queued(fiber, time_));
}

}
