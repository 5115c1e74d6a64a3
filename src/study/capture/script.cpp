#include "script.hpp"

#include "lexer.hpp"
#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pgcontend::capture {
namespace {

// These would outlive the rollback, or disturb the savepoint that the capture runs under.
bool is_unsafe(const Command& command) {
    if (command.kind == Command::Kind::end)
        return lower_case(command.text + ' ').find(" to ") != std::string::npos;
    return command.kind == Command::Kind::sql &&
           is_among(command.word, {"prepare", "execute", "deallocate", "discard", "savepoint",
                                   "release", "copy", "load", "checkpoint"});
}

bool begins_with_variable(const Command& command) {
    return !command.placeholders.empty() &&
           command.placeholders[0].offset == command.text.find_first_not_of("( ");
}

}

bool Command::is_plainly_a_write() const {
    return is_among(word, {"insert", "update", "delete", "merge"});
}

bool Command::can_be_planned() const {
    return is_plainly_a_write() || is_among(word, {"select", "with", "values", "table"});
}

bool Command::mentions(std::string_view part) const {
    return lower_case(text).find(part) != std::string::npos;
}

std::string without_weight(const std::string& path_and_weight) {
    const std::size_t at = path_and_weight.find_last_not_of("-.0123456789");
    const bool has_weight = at != std::string::npos && path_and_weight[at] == '@';
    return has_weight ? path_and_weight.substr(0, at) : path_and_weight;
}

Script read_script(const std::string& path_and_weight) {
    Script script;
    const std::string path = without_weight(path_and_weight);
    if (path != path_and_weight)
        script.weight = blaming("the weight in " + in_quotes(path_and_weight), [&] {
            return static_cast<double>(
                parse_integer(path_and_weight.substr(path.size() + 1), 0, 1'000'000'000));
        });
    script.name = path.substr(path.rfind('/') + 1);
    if (script.name.size() > 4 && script.name.ends_with(".sql"))
        script.name.resize(script.name.size() - 4);

    std::string text;
    for (const Line& line : read_lines(path))
        text += line.text + '\n';
    script.commands = split_commands(text, path, ':');

    if (std::ranges::count(script.commands, Command::Kind::sql, &Command::kind) == 0)
        throw InputError(fmt::format("{}: there is no SQL statement to capture", path));
    for (const Command& command : script.commands) {
        if (is_unsafe(command))
            throw InputError(fmt::format("{}: capture cannot run this {} and leave the session as "
                                         "it was; take it out",
                                         command.place, in_quotes(command.word)));
        if (begins_with_variable(command))
            throw InputError(
                fmt::format("{}: a statement that begins with a variable could be any, "
                            "even COMMIT; spell out its first word",
                            command.place));
    }
    return script;
}

}
