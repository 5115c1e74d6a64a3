#pragma once

#include "pgcontend/backend/interpreter.hpp"

#include <functional>
#include <map>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One server process: it serves clients' transactions, and counts those that are measured.
class Backend {
public:
    Backend(Cluster& cluster, const Workload& workload, Slot slot, Inheritance inheritance = {});
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    // Waits for the cluster to start, and returns when it has stopped. `on_restart` is called
    // whenever the kernel's counters start afresh, so that an engine's own can cover the same time.
    void run(std::function<void()> on_restart = {});

    // Before run(): holds a lock partition for this long, as a holder does that loses its CPU.
    void stall_lock_partition(std::uint32_t partition, Duration time);

    // Before run(): opens the files that a backend that has long been running would have open.
    // Those are its own client's or, behind a pool, those of all `working_tenants`.
    void prewarm(std::span<const std::uint32_t> working_tenants);
    // Transactions since the start, with the part that is done of the current one.
    double progress() const { return static_cast<double>(ended_) + interpreter_.progress(); }
    std::uint64_t failed() const { return failed_; }
    // When its current transaction was due. Never, while it is idle.
    Instant due() const { return own_.state == BackendState::active ? due_ : never; }
    // Of the requests that were due before `time`, its clients drop those that they have not yet
    // made. The one under way is not counted, unless it goes on for long after that.
    void forgive_backlog(Instant time) { forgiven_until_ = std::max(forgiven_until_, time); }
    // When its own client's next request is due. Nothing, unless it is waiting for that.
    std::optional<Instant> awaited_request() const {
        return awaited_request_ ? std::optional(*awaited_request_ + shift_) : std::nullopt;
    }
    // Its own client's requests come this much later, or earlier if it is negative.
    void shift_requests(Duration time);
    // The next time that it is to run `cached`, it runs `replanned` instead.
    void invalidate_plan(const Transaction& cached, const Transaction& replanned) {
        stale_plans_[&cached] = &replanned;
    }

private:
    const Transaction* plan_for(const Transaction* chosen);
    std::optional<Client> next_client(const std::optional<Client>& served);
    // These two return false when the run is over.
    bool await_request(Client& client);
    bool serve(Client& client);
    Outcome attempt(Client& client);
    void record(const Client& client, const Outcome& outcome, Instant end);
    void read_timetable();
    void restart_counters();
    void publish_counters(Instant time, bool is_last);

    Cluster& cluster_;
    const Workload& workload_;
    BackendListener* listener_;
    BackendSlot& own_;
    std::optional<std::uint32_t> own_client_; // Nothing in a pool.
    Session session_;
    Waiter& waiter_ = session_.waiter;
    Interpreter interpreter_;
    Timetable times_;
    std::function<void()> on_restart_;
    std::map<const Transaction*, const Transaction*> stale_plans_;
    std::uint64_t ended_ = 0;
    std::uint64_t failed_ = 0;
    Instant due_;
    Instant forgiven_until_;
    std::optional<Instant> awaited_request_;
    Duration shift_{};     // Not yet applied to its client.
    Instant time_;         // When the clock was last read.
    Instant counted_from_; // The start of what the kernel's counters cover.
    MemoryUsage memory_before_;
    Instant memory_read_at_;
};

}
