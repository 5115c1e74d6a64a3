#include "pgcontend/sql/migration_files.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <optional>

namespace pgcontend::sql {
namespace {

namespace fs = std::filesystem;

std::string file_name(const std::string& path) {
    return fs::path(path).filename().string();
}

// V1.2__name.sql is Flyway's versioned migration, U1.2__name.sql undoes it, B1.2__name.sql is a
// baseline, and R__name.sql is repeatable.
bool is_flyways(const std::string& name, char prefix) {
    return name.starts_with(prefix) && name.find("__") != name.npos &&
           (prefix == 'R' ? name.starts_with("R__") : is_digit(name[1]));
}

bool is_not_applied(const std::string& name) {
    const std::string lower = lower_case(name);
    return is_flyways(name, 'U') || is_flyways(name, 'B') || lower.ends_with(".down.sql") ||
           lower == "down.sql";
}

// The numbers that a name begins with, each with its length, so that they compare by value.
using Version = std::vector<std::pair<std::size_t, std::string>>;

Version version_of(const std::string& name) {
    const bool has_parts = is_flyways(name, 'V');
    std::string_view rest = std::string_view(name).substr(has_parts ? 1 : 0);
    Version version;
    while (!rest.empty() && is_digit(rest[0])) {
        const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
        const std::string_view value =
            digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
        version.emplace_back(value.size(), value);
        rest.remove_prefix(std::min(digits.size() + 1, rest.size()));
        if (!has_parts) break;
    }
    return version;
}

void sort_by_version(std::vector<std::string>& files) {
    std::ranges::sort(files, {}, [](const std::string& path) {
        const std::string name = file_name(path);
        return std::tuple(is_flyways(name, 'R'), version_of(name), path);
    });
}

std::vector<std::string> files_in(const std::string& folder) {
    std::vector<std::string> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; entry != end && !error;
         entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        if (lower_case(name).ends_with(".sql") && !name.starts_with('.'))
            files.push_back(entry->path().string());
    }
    if (error) throw InputError(fmt::format("{}: {}", folder, error.message()));
    sort_by_version(files);
    return files;
}

std::vector<std::string> files_of(const std::vector<std::string>& paths) {
    std::vector<std::string> files;
    for (const std::string& path : paths) {
        std::error_code ignored; // Reading it will say what is wrong.
        const auto found = fs::is_directory(path, ignored) ? files_in(path) : std::vector{path};
        files.insert(files.end(), found.begin(), found.end());
    }
    // One file that is named by itself is meant, even if it undoes another.
    if (files != paths || files.size() > 1)
        std::erase_if(files,
                      [](const std::string& path) { return is_not_applied(file_name(path)); });
    if (files.size() > max_migration_files)
        throw InputError("a migration may have 1,000 files; name only those not yet applied");
    // A shell's pattern puts V10 before V2.
    if (std::ranges::all_of(files, [](const std::string& path) {
            return is_flyways(file_name(path), 'R') || !version_of(file_name(path)).empty();
        }))
        sort_by_version(files);
    return files;
}

// A comment that fills a line, in lower case and without its spaces.
std::string annotation_of(std::string_view line) {
    line = trimmed(line);
    if (!line.starts_with("--")) return {};
    std::string text = lower_case(line.substr(2));
    std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
    return text;
}

// Blanks the lines that are not between `up` and `down`. Gives what follows `up` on its line, or
// nothing if there is no such line.
std::optional<std::string> keep_section(std::vector<Line>& lines, std::string_view up,
                                        std::string_view down) {
    const auto first = std::ranges::find_if(
        lines, [&](const Line& line) { return annotation_of(line.text).starts_with(up); });
    if (first == lines.end()) return std::nullopt;
    std::string options = annotation_of(first->text).substr(up.size());
    bool is_kept = false;
    for (Line& line : lines) {
        const std::string annotation = annotation_of(line.text);
        if (annotation.starts_with(up)) is_kept = true;
        if (annotation.starts_with(down)) is_kept = false;
        if (!is_kept) line.text.clear();
    }
    return options;
}

std::string without_colours(std::string line) {
    for (std::size_t at = 0; (at = line.find("\x1b[", at)) != line.npos;)
        line.erase(at, std::min(line.find('m', at), line.size()) - at + 1);
    return line;
}

// The SQL in a line of Rails's log, such as "  TRANSACTION (0.2ms)  BEGIN".
std::optional<std::string> logged_sql(const std::string& line) {
    const std::size_t open = line.find('(');
    const std::size_t close = line.find("ms)  ");
    if (open == line.npos || close == line.npos || close <= open + 1 ||
        line.find_first_not_of("0123456789.", open + 1) != close || line.find("--") < open)
        return std::nullopt;
    return line.substr(close + 5);
}

// Rails logs each statement after its time, with no semicolon, and among lines of its own.
void convert_rails_log(std::vector<Line>& lines) {
    if (std::ranges::none_of(lines, [](const Line& line) {
            return logged_sql(without_colours(line.text)).has_value();
        }))
        return;
    bool is_sql = false;
    for (Line& line : lines) {
        line.text = without_colours(line.text);
        const std::string_view text = trimmed(line.text);
        if (const auto sql = logged_sql(line.text)) {
            // Its own records are of no account, and their values are not in the SQL.
            is_sql =
                !mentions(*sql, "schema_migrations") && !mentions(*sql, "ar_internal_metadata");
            line.text = ';' + *sql;
        } else if (text.starts_with("==") || text.starts_with("->") || text.starts_with("↳") ||
                   text.starts_with("Migrating to ")) {
            is_sql = false;
        }
        if (!is_sql) line.text.clear();
    }
}

bool flyway_forgoes_transaction(const std::string& path) {
    std::error_code ignored;
    if (!fs::exists(path + ".conf", ignored)) return false;
    return std::ranges::any_of(read_lines(path + ".conf"), [](const Line& line) {
        return annotation_of("--" + line.text) == "executeintransaction=false";
    });
}

std::string joined_lines(const std::vector<Line>& lines) {
    std::string text;
    for (const Line& line : lines)
        text.append(line.text) += '\n';
    return text;
}

void join_in_transaction(std::span<PsqlCommand> commands) {
    for (PsqlCommand& command : commands) {
        command.ends_session = &command == &commands.back();
        command.framing =
            command.ends_session ? PsqlCommand::Framing::last : PsqlCommand::Framing::joined;
    }
}

}

void add_migration_file(Migration& migration, std::vector<Line> lines, const std::string& path) {
    const bool goose_forgoes_transaction = std::ranges::any_of(
        lines, [](const Line& line) { return annotation_of(line.text) == "+goosenotransaction"; });
    const auto goose = keep_section(lines, "+gooseup", "+goosedown");
    const auto dbmate = keep_section(lines, "migrate:up", "migrate:down");
    convert_rails_log(lines);
    std::vector<PsqlCommand> commands =
        read_psql_script(joined_lines(lines), path, ScriptKind::migration);
    if (commands.empty()) return;
    commands.back().ends_session = true;

    const auto loner = std::ranges::find_if(commands, [](const PsqlCommand& command) {
        return needs_no_transaction(Words(command.text));
    });
    const auto caution = [&](std::string_view consequence) {
        if (loner != commands.end() && commands.size() > 1)
            migration.notes.push_back(fmt::format("{} cannot run in a transaction, so each "
                                                  "statement of its file was run by itself; {}",
                                                  loner->place(), consequence));
    };
    const std::string name = file_name(path);
    bool in_transaction = false;
    if (goose) {
        in_transaction = !goose_forgoes_transaction;
    } else if (dbmate && dbmate->find("transaction:false") == dbmate->npos) {
        in_transaction = true;
    } else if (dbmate) {
        // It sends a section as one query, which the server runs as one transaction even so.
        in_transaction = commands.size() > 1 && loner == commands.end();
        caution("dbmate sends them as one query, so give it a file of its own");
    } else if (lower_case(name).ends_with(".up.sql")) {
        in_transaction = commands.size() > 1; // golang-migrate sends a file as one query.
    } else if ((is_flyways(name, 'V') || is_flyways(name, 'R')) &&
               !flyway_forgoes_transaction(path)) {
        in_transaction = loner == commands.end();
        caution("Flyway refuses a mix of the two kinds unless mixed=true");
    }
    if (in_transaction) join_in_transaction(commands);

    migration.commands.insert(migration.commands.end(), commands.begin(), commands.end());
    if (migration.commands.size() > max_migration_statements)
        throw InputError(
            fmt::format("{}: a migration may have 10,000 statements; rehearse it in parts",
                        migration.commands[max_migration_statements].place()));
}

Migration read_migration(const std::vector<std::string>& paths, bool single_transaction) {
    Migration migration;
    for (const std::string& path : files_of(paths))
        add_migration_file(migration, read_lines(path), path);
    if (migration.commands.empty())
        throw InputError(paths.at(0) + ": there is no statement to apply; name a .sql file that "
                                       "has one, or a folder of such files");
    if (single_transaction) join_in_transaction(migration.commands);
    return migration;
}

std::vector<PsqlCommand> read_schema(const std::string& path) {
    const std::string bytes = read_bytes(path);
    if (bytes.starts_with("PGDMP"))
        throw InputError(path + ": this is an archive; turn it into SQL with pg_restore "
                                "--schema-only -f schema.sql");
    return read_psql_script(joined_lines(split_lines(bytes, path)), path, ScriptKind::schema);
}

}
