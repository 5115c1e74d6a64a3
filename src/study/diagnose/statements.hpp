// What the samples say of each statement, before any are put together into transactions.
#pragma once

#include "waits.hpp"

#include <set>

namespace pgcontend::diagnosis {

using observe::Hold, observe::LockSet;

// The relations of a recording, by the names that statements use.
class Relations {
public:
    explicit Relations(const Catalog& catalog);

    const Catalog& catalog() const { return catalog_; }
    // Of several with that name, one that `locks` has. Zero if there is none.
    Oid named(const std::string& relname, const LockSet& locks = {}) const;
    // For an index or a partition, the table that a statement would name. Zero if it is unknown.
    Oid table_of(Oid oid) const;

    // The tables and views among `locks`, each with its modes.
    using Signature = std::set<std::pair<Oid, LockMode>>;
    Signature signature(const LockSet& locks) const;

private:
    const Catalog& catalog_;
    std::multimap<std::string, Oid> by_name_;
};

struct Profile {
    const observe::Statement* statement = nullptr;
    std::uint32_t number = 0;
    Sessions sessions; // Those that run it, or ran it last.
    std::size_t sightings = 0;
    std::size_t executions = 0; // That were seen.
    std::set<Pid> backends;     // That were seen to run it.

    double rate = 0;
    double rate_variance = 0; // Zero if pg_stat_statements counted it.

    // Whether it runs between BEGIN and COMMIT. Nothing if it was never sampled.
    std::optional<bool> is_in_block;
    Duration start{}; // The median, within its transaction.
    Duration age{};   // The median, when sampled.

    // What its transaction holds once it has run. Null if no look caught it.
    const LockSet* locks = nullptr;
    bool locks_may_grow = false; // It was only caught while it ran.
    // All that its sessions were seen to hold. Each with how often it was surely at this statement.
    std::map<const LockSet*, std::size_t> lock_sets;
    // The table of the rows that it queued for, and the mode of their tuple lock.
    std::optional<std::pair<Oid, LockMode>> queue;
    std::optional<Hold> awaited;
    std::map<std::uint32_t, std::size_t> keys;         // Executions, by Activity::key.
    std::map<std::uint32_t, std::size_t> shares_block; // Transactions seen in both, by statement.

    const sql::Outline& outline() const { return statement->outline; }
    // "UPDATE issues [-4127]", with its query id.
    std::string label() const;
};

// By the statements' numbers. Sessions in other databases count, but show no locks.
std::vector<Profile> profile_statements(const Recording& recording, const Relations& relations);

}
