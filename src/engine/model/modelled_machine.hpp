#pragma once

#include "coherence.hpp"
#include "line_profiler.hpp"
#include "private_work.hpp"
#include "processors.hpp"
#include "system_calls.hpp"

#include "pgcontend/lwlock/wait_event.hpp"
#include "pgcontend/platform/event_scheduler.hpp"
#include "pgcontend/stats/prediction.hpp"

namespace pgcontend {

// The event scheduler, with a machine's costs. Private work and plain accesses only advance a
// fiber's clock; it waits for its turn before an atomic operation that another could race with, and
// when it sleeps.
class ModelledMachine final : public EventScheduler {
public:
    static constexpr std::uint32_t max_backends = (1U << Agenda::fiber_bits) - 1;
    using Activities = std::array<Ticks, activity_names.size()>;

    ModelledMachine(const Machine& machine, std::span<const std::byte> segment,
                    std::uint32_t backends, std::uint32_t busy_backends, std::uint64_t seed);

    // These are for the host, whose own use of the kernel is free.

    // Steps take longer when the backends' private data outgrows the caches. The average
    // transaction has this many steps, and touches this many bytes.
    void set_footprint(double bytes, double steps);
    // It hears of every access from now on, and must outlast the run.
    void report_to(LineProfiler& profiler) { profiler_ = &profiler; }
    // Starts the next backend now. Its time is no activity's while `wait_event` shows a wait.
    void launch(std::function<void()> body, const WaitEvent& wait_event);
    // Stops the clock, and runs the fibers to their end at no cost. Returns what they had done
    // until then, each since it last called restart_activities().
    Activities finish();
    // The same so far, give or take a computation of each fiber.
    Activities activities() const;
    std::uint64_t accesses() const { return accesses_; }
    // What the simulation has cost the host: accesses, and pieces of long computations.
    std::uint64_t effort() const { return accesses_ + pieces_; }
    // Compare-and-swaps that failed, over the same time as the activities.
    std::uint64_t retries() const;
    void restart_activities() {
        own_->activities = {};
        own_->retries = 0;
    }

    void access(const void* address, std::size_t bytes, Access, std::memory_order) override;
    void fence(std::memory_order order) override;
    void pause() override;
    void sleep(Duration time) override;
    bool park(Channel&, Instant deadline) override;
    void unpark(Channel&) override;
    Instant now() const override;
    void compute(Duration time) override;
    void charge(Work work, std::size_t count) override;
    void touch_private(std::size_t working_set_bytes, std::size_t lines) override;
    void system_call(SystemCall call, std::uint64_t count) override;
    void await_client() override;
    void lose_race(const void* address) override;

private:
    struct Process {
        const WaitEvent* wait_event;
        Ticks asleep_since = -1; // Negative while it is awake.
        Activities activities{};
        std::uint64_t retries = 0;

        void count(Activity activity, Ticks time) {
            if (*wait_event == WaitEvent::none)
                activities[static_cast<std::size_t>(activity)] += time;
        }
    };

    // These two return the time of the transfer, or zero for a hit.
    Ticks access_plainly(Coherence::Line& line, bool writes);
    Ticks access_atomically(Coherence::Line& line, Access access);
    void access_and_profile(std::size_t offset, std::size_t bytes, Coherence::Line* line,
                            Access access);
    void pass_through(LinuxPath& path, std::uint64_t calls, Activity activity);

    Ticks in_guest(Duration time) const { return scaled(to_ticks(time), machine_.guest_slowdown); }
    void spend(Activity activity, Ticks cpu_time) {
        stall(activity, scaled(cpu_time, processors_.pace()));
    }
    void stall(Activity activity, Ticks time) {
        time_ += time;
        own_->count(activity, time);
    }
    void settle() { spend(Activity::managers, std::exchange(unsettled_, 0)); }

    void take_turn();
    void block_until(Ticks time) override;
    void resume() override;

    Machine machine_;
    Topology topology_;
    Coherence coherence_;
    Processors processors_;
    PrivateWork private_work_;
    SystemCalls system_calls_;
    std::vector<Place> places_;      // By hardware thread.
    std::vector<Process> processes_; // By fiber.
    Random races_;
    LineProfiler* profiler_ = nullptr;
    Ticks access_cost_;
    Ticks atomic_cost_;
    Ticks crowding_per_step_ = 0;
    double plain_miss_share_ = machine_.plain_miss_share;
    Ticks end_ = Agenda::unscheduled;

    // Of the current fiber.
    bool is_charged_ = false;
    Process* own_;
    Place place_;
    Ticks unsettled_ = 0; // Kernel work that is not yet in time_.
    Ticks last_turn_ = 0;
    const Coherence::Line* burst_line_ = nullptr;
    Ticks burst_until_ = 0;

    std::uint64_t accesses_ = 0;
    std::uint64_t pieces_ = 0;
};

}
