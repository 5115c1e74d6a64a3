// A migration file, with its names resolved. docs/rehearse.md has the syntax.
#pragma once

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend::rehearse {

struct Statement {
    // In Workload::relations: the one named, then those that come with it, in locking order.
    std::vector<std::uint32_t> relations;
    LockMode mode = LockMode::access_exclusive;
    Duration hold{}; // Before the next statement. The locks stay until the transaction ends.
    std::uint32_t tenants = 1; // It locks this many tenants' copies, from its session's on.
};

struct Script {
    std::string name;
    Duration delay{}; // A blocker's start, or a transaction's pause after the one before.
    std::vector<Statement> statements;
    Duration length{}; // How long a blocker stays once it has its locks.
};

struct Migration {
    Duration start = std::chrono::seconds(1);
    Duration lock_timeout{};   // Zero: none.
    std::uint32_t retries = 0; // For each transaction.
    Duration retry_pause{};
    std::optional<Duration> cancel;
    std::vector<Script> transactions; // All are run for one tenant, and then for the next.
    std::vector<Script> blockers;
};

// Throws an InputError that names `file` and the line.
Migration parse_migration(const std::vector<Line>& lines, std::string_view file,
                          const Workload& workload);

}
