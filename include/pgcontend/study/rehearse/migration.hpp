// A migration file, as groups that run once. docs/rehearse.md has the syntax.
#pragma once

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/workload/workload.hpp"

#include <map>
#include <set>

namespace pgcontend::rehearse {

inline constexpr std::string_view migration_name = "migration";

// A step of the migration's own, by its transaction's number in the workload and its place there.
using StepPlace = std::pair<std::uint32_t, std::size_t>;

// What a sleep stands for beyond its own time.
struct SkippedWork {
    Duration time{};
    bool stalls = false; // The migration has a lock meanwhile that the traffic can wait for.
};

struct Migration {
    // The traffic's groups, then one for each reader or dump, and last the migration's own.
    Workload workload;
    std::optional<Duration> cancel;

    // Only a migration in SQL has the rest.
    std::map<StepPlace, std::size_t> statements = {}; // By the step that each begins with.
    std::map<StepPlace, SkippedWork> skipped = {};
    std::set<std::size_t> unrepeatable = {};  // Statements that a failure halfway dooms.
    std::set<std::uint32_t> autovacuums = {}; // Groups that yield to it.
};

// A session that runs once, beside the traffic.
ClientGroup session_named(std::string name);

// `release` is PostgreSQL's. Throws an InputError that names `file` and the line.
Migration parse_migration(const std::vector<Line>& lines, std::string_view file, Workload traffic,
                          unsigned release);

}
