#pragma once

#include "happens_before.hpp"
#include "pgcontend/engine/explorer/explorer.hpp"
#include "pgcontend/platform/fibers.hpp"
#include "pgcontend/platform/random.hpp"
#include "pgcontend/shmem/region.hpp"
#include "store_buffers.hpp"

#include <fmt/core.h>

#include <span>
#include <stdexcept>

namespace pgcontend::exploring {

struct Violation : std::runtime_error {
    using runtime_error::runtime_error;
};

// The explorer's scheduler. It may switch backends before any shared access, and it makes every
// choice from a seed. Its stacks serve one schedule after another, until one fails.
class Interleaver final : public Scheduler {
public:
    struct Cast {
        Actor actors;
        std::function<void(Actor)> play;
        // Called for each backend asleep in the kernel, whenever no backend can run.
        std::function<void(Actor)> justify_sleep;
    };

    // With a trace, what is noted goes there.
    explicit Interleaver(Reach& reach, std::vector<std::string>* trace = nullptr);

    // Before anything touches the segment. Until run(), and after it, the host may use the kernel.
    void prepare(std::uint64_t seed, std::span<std::byte> segment, std::vector<Region> regions);
    void run(Cast cast);

    // Leaves the backends where they are, and throws a Violation in the host.
    [[noreturn]] void fail(std::string what);
    // Waits outside the kernel, as for a client.
    void idle(Duration time);

    // Before an observer takes a call's return to mean that all can see what it did.
    void drain_stores();

    // What the running backend has done so far, as one event.
    HappensBefore::Event mark() { return {running_, ++step_}; }
    const HappensBefore& order() const { return order_; }

    bool is_tracing() const { return trace_ != nullptr; }
    template <class... Values>
    void note(fmt::format_string<Values...> format, Values&&... values) {
        if (is_tracing()) add_to_trace(fmt::format(format, std::forward<Values>(values)...));
    }
    // Names what a backend that falls asleep is waiting for.
    std::function<std::string(Actor)> describe_wait;

    void access(const void* address, std::size_t bytes, Access, std::memory_order) override;
    void fence(std::memory_order) override;
    void pause() override;
    void sleep(Duration time) override;
    bool park(Channel&, Instant deadline) override;
    void unpark(Channel&) override;
    Instant now() const override { return now_; }
    void compute(Duration time) override { sleep(time); }
    void charge(Work, std::size_t) override {}
    void mark_reached(std::string_view path) override;
    bool injects(Fault) override;
    void on_broken_invariant(std::string_view what) override;

private:
    enum class State : std::uint8_t { finished, runnable, parked, idle };
    struct Thread {
        State state = State::finished;
        Instant deadline = never;
        std::int64_t priority = 0;
    };

    bool in_host() const { return fibers_.current() == Fibers::host; }
    HappensBefore::Event step();
    void give_way();
    void block(State state, Instant deadline);
    void dispatch();
    std::optional<Actor> choose();
    bool fire_next_timer();
    std::uint32_t steps_from_now(std::uint32_t mean);
    std::size_t offset_of(const void* address, std::size_t bytes);
    std::string place(std::size_t offset) const;
    void add_to_trace(std::string_view text);

    Reach& reach_;
    std::vector<std::string>* trace_;
    Fibers fibers_;
    HappensBefore order_;
    StoreBuffers stores_{order_};
    std::optional<std::string> failure_;

    // Of one schedule.
    Cast cast_;
    std::span<std::byte> segment_;
    std::vector<Region> regions_;
    Random random_;
    std::array<Thread, most_actors> threads_;
    Actor running_ = 0;
    Instant now_;
    std::uint32_t step_ = 0;
    bool by_priority_ = false;
    bool buffers_stores_ = false;
    std::int64_t lowest_priority_ = 0;
    std::uint32_t mean_turn_ = 0;  // In steps, like the next three.
    std::uint32_t mean_haste_ = 0; // Between timers that fire though a backend could run.
    std::uint32_t next_switch_ = 0;
    std::uint32_t next_haste_ = 0;
    double fault_rate_ = 0;
};

}
