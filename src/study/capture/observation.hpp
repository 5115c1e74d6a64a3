// What a capture has seen. None of it holds a statement's text or a parameter, and only
// ObservedScript::rows has keys.
#pragma once

#include "pgcontend/server/effect.hpp"
#include "pgcontend/study/capture.hpp"
#include "row_pattern.hpp"

#include <compare>

namespace pgcontend::capture {

using server::Access, server::Effect, server::Execution, server::HeldLock, server::Times;

struct LockCount {
    std::size_t total = 0;
    std::size_t fastpath = 0;

    auto operator<=>(const LockCount&) const = default;
};
// Of relation locks, summed over its commits.
LockCount count_locks(const Execution& execution);

// A script under one kind of plan, which becomes one transaction.
struct Variant {
    PlanKind plan = PlanKind::unknown;
    double share = 1; // Of the script's weight.
    std::vector<Execution> samples;
};

struct ObservedScript {
    std::string name;
    double weight = 1;
    std::vector<Variant> variants;
    std::vector<LockCount> first_executions; // If it was prepared.
    bool blind = false;                      // It was only planned, since it had no values.
    server::Doubts doubts;
    RowPattern rows;
    bool serializable = false;
    bool repeatable_read = false;
    bool commits_asynchronously = false;
    bool rolls_back = false;
    bool sets_timeouts = false;
    bool lacks_paths = false;
    bool has_short_list = false; // It ran with one value for a whole IN list.
};

struct Observations {
    std::string source;
    Variables server_settings; // By PostgreSQL's names.
    Duration round_trip{};
    bool lacks_network_time = false; // That round trip is a network's, and the steps leave it out.
    Catalog catalog;
    std::vector<ObservedScript> scripts;
    Coverage coverage;           // What the source lacks. gaps_in() has what the scripts do.
    bool counts_accesses = true; // track_counts.
    std::optional<Duration> statistics_age;
    std::vector<TableSize> sizes;
};

// The settings that both sources look for, beside server_version_num.
inline constexpr std::array copied_settings{"max_connections",
                                            "max_locks_per_transaction",
                                            "max_prepared_transactions",
                                            "max_worker_processes",
                                            "max_wal_senders",
                                            "autovacuum_max_workers",
                                            "autovacuum_worker_slots",
                                            "deadlock_timeout",
                                            "shared_buffers",
                                            "max_files_per_process",
                                            "plan_cache_mode",
                                            "synchronous_commit",
                                            "commit_delay",
                                            "commit_siblings"};

Observations observe_server(const Request& request);
Observations import_locks(const std::string& path);

}
