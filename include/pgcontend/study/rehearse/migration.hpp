// A migration file, as groups that run once. docs/rehearse.md has the syntax.
#pragma once

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend::rehearse {

inline constexpr std::string_view migration_name = "migration";

struct Migration {
    // The traffic's groups, then one for each reader or dump, and last the migration's own.
    Workload workload;
    std::optional<Duration> cancel;
};

// `release` is PostgreSQL's. Throws an InputError that names `file` and the line.
Migration parse_migration(const std::vector<Line>& lines, std::string_view file, Workload traffic,
                          unsigned release);

}
