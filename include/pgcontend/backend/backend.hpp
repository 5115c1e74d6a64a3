#pragma once

#include "pgcontend/backend/interpreter.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One server process: it serves clients' transactions, and counts those that are measured.
class Backend {
public:
    Backend(Cluster& cluster, const Workload& workload, Slot slot, Inheritance inheritance = {});
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;

    // Waits for the cluster to start, and returns when it has stopped.
    void run();

private:
    std::optional<Client> next_client(const std::optional<Client>& served);
    // False when the run is over.
    bool serve(Client& client);
    void record(const Client& client, const Outcome& outcome, Instant end);
    void restart_counters();
    void publish_counters(Instant time, bool is_last);

    Cluster& cluster_;
    const Workload& workload_;
    BackendSlot& own_;
    Session session_;
    Waiter& waiter_ = session_.waiter;
    Interpreter interpreter_;
    Timetable times_;
    Instant time_;         // When the clock was last read.
    Instant counted_from_; // The start of what the kernel's counters cover.
    MemoryUsage memory_before_;
    Instant memory_read_at_;
};

}
