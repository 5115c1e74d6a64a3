#pragma once

#include "pgcontend/catalog/catalog.hpp"
#include "pgcontend/config/settings.hpp"
#include "pgcontend/workload/coverage.hpp"
#include "pgcontend/workload/step.hpp"

#include <optional>
#include <string>
#include <vector>

namespace pgcontend {

// Which of a prepared statement's plans a transaction runs.
enum class PlanKind : std::uint8_t {
    unknown,
    custom,
    generic,
    replanned, // The generic plan, made anew.
    // Of a script that is not prepared: as it runs, and as the server would settle if it were.
    unprepared,
    prepared,
};

struct Transaction {
    std::string name;
    std::vector<Step> steps;
    PlanKind plan = PlanKind::unknown;
    std::string script = {};  // What its twins under the other plans have in common.
    bool upper_bound = false; // It was planned with no pruning, and may really lock far less.

    bool operator==(const Transaction&) const = default;
};

struct WeightedTransaction {
    std::uint32_t transaction = 0; // In Workload::transactions.
    double weight = 1;
    Duration after{}; // In a group that runs once: the pause before it.

    bool operator==(const WeightedTransaction&) const = default;
};

struct ClientGroup {
    std::string name;
    std::uint32_t clients = 1;
    std::vector<WeightedTransaction> mix; // Empty: idle connections.
    double rate = 0; // The whole group's transactions a second. Zero: closed loop.
    Duration think_time{};
    // After warm-up. Unset, the group runs during warm-up as well.
    std::optional<Duration> start;
    std::optional<Duration> lock_timeout = {}; // In place of the setting.
    // How often a transaction is tried again after a deadlock or a lock timeout.
    std::uint32_t retries = 0;
    Duration retry_pause{};

    // Its client runs the mix once, in order, as a migration does, and stops at a failure. Such
    // groups come last, connect past any pooler, and do none of work_per_transaction.
    bool once = false;
    bool every_tenant = false; // It runs the whole mix for one tenant after another.

    double total_weight() const;

    bool operator==(const ClientGroup&) const = default;
};

// One of the server's tables, whether or not the traffic touches it. A migration's time follows
// from it.
struct TableSize {
    std::string nspname;
    std::string relname;
    std::uint64_t pages = 0; // With its TOAST table's.
    std::uint64_t index_pages = 0;
    std::uint64_t rows = 0;
    std::optional<double> writes_per_second = {}; // Rows inserted, updated and deleted.

    bool operator==(const TableSize&) const = default;
};

struct Workload {
    static constexpr std::size_t max_groups = 64;

    std::string description; // For people: "join, 100 partitions, prepared".
    Catalog relations;
    std::vector<Transaction> transactions;
    std::vector<ClientGroup> groups;
    Tenants tenants;
    // The setting that it was loaded under, since a group's pace, and so the mix, depends on it.
    Duration work_per_transaction{};
    std::optional<Coverage> coverage = {}; // Nothing unless it was captured.
    std::optional<Duration> statistics_age =
        {}; // The time over which Relation::scans were counted.

    std::vector<KeyDistribution> distributions = {};
    std::vector<TableSize> sizes = {};

    // Over all groups, idle ones included.
    std::uint32_t clients() const;

    // The compute weight of the average transaction, among which work_per_transaction is shared.
    double mean_weight() const;

    bool operator==(const Workload&) const = default;
};

// The workload that the settings name, built in or from `workload_file`, with `clients`,
// `rate` and `tenants` applied. Throws InputError.
Workload load_workload(const Settings& settings);

}
