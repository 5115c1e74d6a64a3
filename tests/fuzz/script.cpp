#include "target.hpp"

#include "pgcontend/sql/client.hpp"
#include "pgcontend/sql/normalized.hpp"

namespace pgcontend {
namespace {

void check_placeholders(const sql::Command& command, char mark) {
    std::size_t end = 0;
    for (const sql::Placeholder& placeholder : command.placeholders) {
        const std::string spelling = mark + placeholder.name;
        must_hold("placeholders come in order, each where its variable is spelt", [&] {
            return placeholder.offset >= end &&
                   command.text.compare(placeholder.offset, spelling.size(), spelling) == 0;
        });
        end = placeholder.offset + spelling.size();
    }
}

}

// An input that begins with a dollar is from pg_stat_statements.
void fuzz(std::string_view input) {
    if (input.starts_with('$')) {
        const sql::Command command = sql::read_normalized(input.substr(1), "input").command;
        check_placeholders(command, '$');
        sql::with_matching_constants(command.text);
        return;
    }

    const std::vector<sql::Command> commands = sql::parse_script(input, "input");
    for (const sql::Command& command : commands)
        check_placeholders(command, ':');
    std::size_t savepoints = 0;
    sql::Client(commands, sql::QueryMode::extended, {}).run([&](const sql::Action& action) {
        const auto [rolled_back, released, opens] = action.savepoints;
        must_hold("only open savepoints end", [&] {
            return action.savepoints.rolled_back + action.savepoints.released <= savepoints;
        });
        savepoints = savepoints - rolled_back - released + (opens ? 1 : 0);
    });
    must_hold("a script leaves no savepoint open", [&] { return savepoints == 0; });
}

}
