#include "target.hpp"

#include "pgcontend/sql/migration_files.hpp"
#include "pgcontend/sql/row_bounds.hpp"

// The input is read as a migration under each tool's kind of name.
void pgcontend::fuzz(std::string_view input) {
    const std::vector<Line> lines = split_lines(input, "input");
    for (const char* const name : {"plain.sql", "V1__flyway.sql", "1_migrate.up.sql"}) {
        sql::Migration migration;
        sql::add_migration_file(migration, lines, name);
        std::size_t line = 1;
        for (const sql::PsqlCommand& command : migration.commands) {
            must_hold("statements have text, and come in the order of the file's lines", [&] {
                return !command.text.empty() && command.line >= line &&
                       command.line <= lines.size();
            });
            line = command.line;
            sql::rows_per_round(command.text);
            for (const sql::ColumnBound& bound : sql::column_bounds(command.text))
                must_hold("a bound names its column", [&] { return !bound.column.empty(); });
        }
        must_hold("the tool leaves no transaction open", [&] {
            return migration.commands.empty() ||
                   migration.commands.back().framing != sql::PsqlCommand::Framing::joined;
        });
    }
}
