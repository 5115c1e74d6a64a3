// Migrations as the tools that apply them lay them out: which files run, in what order, which part
// of each, and in what transactions.
#pragma once

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/sql/psql.hpp"

namespace pgcontend::sql {

inline constexpr std::size_t max_migration_files = 1000;
inline constexpr std::size_t max_migration_statements = 10'000;

struct Migration {
    std::vector<PsqlCommand> commands;
    std::vector<std::string> notes;
};

// Each path is a file or a folder. With `single_transaction`, all of them share one, as under
// psql -1. Throws InputError.
Migration read_migration(const std::vector<std::string>& paths, bool single_transaction);

// One file of it. The name and the contents say which tool it is for.
void add_migration_file(Migration& migration, std::vector<Line> lines, const std::string& path);

std::vector<PsqlCommand> read_schema(const std::string& path);

}
