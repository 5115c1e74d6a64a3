#include "script.hpp"

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/text_file.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::capture {
namespace {

void check_allowed(const sql::Command& command, const Request& request) {
    using enum sql::Command::Kind;
    if (command.kind == set_transaction && !request.allow_writes && command.mentions("write"))
        throw InputError("this would end the read-only mode; take it out, or give --allow-writes");
    if (command.kind != sql) return;
    if (!command.placeholders.empty() &&
        command.placeholders[0].offset <=
            command.text.find_first_not_of("( ") + command.word.size())
        throw InputError("a statement that begins with a variable could be any, even COMMIT; spell "
                         "out its first word");
    // These would outlive the rollback, or need more of a client than to send them.
    if (sql::is_among(command.word, {"prepare", "execute", "deallocate", "discard", "copy", "load",
                                     "checkpoint"}))
        throw InputError(fmt::format("capture cannot run this {} and leave the session as it was; "
                                     "take it out",
                                     in_quotes(command.word)));
    // A read-only transaction would let LOCK TABLE through, whatever its mode.
    if (!request.allow_writes && !command.can_be_planned() &&
        !sql::is_among(command.word, {"set", "show"}))
        throw InputError(fmt::format(
            "a statement that begins with {} may write or block others, and has no plan to look at "
            "instead; --allow-writes runs it, and -- before a title makes it a comment",
            in_quotes(command.word)));
}

Script read_script(const std::string& path_and_weight, bool is_builtin, const Request& request) {
    const std::string path = without_weight(path_and_weight);
    Script script{.name = path.substr(path.rfind('/') + 1)};
    if (path != path_and_weight)
        script.weight = blaming("the weight in " + in_quotes(path_and_weight), [&] {
            return static_cast<double>(
                parse_integer(path_and_weight.substr(path.size() + 1), 0, 1'000'000'000));
        });

    if (is_builtin) {
        const sql::Builtin builtin = sql::builtin_script(path);
        script.name = builtin.name;
        script.commands = sql::parse_script(builtin.text, script.name);
    } else {
        if (script.name.size() > 4 && script.name.ends_with(".sql"))
            script.name.resize(script.name.size() - 4);
        std::string text;
        for (const Line& line : read_lines(path))
            text += line.text + '\n';
        script.commands = sql::parse_script(text, path);
    }

    if (std::ranges::count(script.commands, sql::Command::Kind::sql, &sql::Command::kind) == 0)
        throw InputError(fmt::format("{}: there is no SQL statement to capture", path));
    for (const sql::Command& command : script.commands)
        blaming(command.place, [&] { check_allowed(command, request); });
    return script;
}

}

std::string without_weight(const std::string& path_and_weight) {
    const std::size_t at = path_and_weight.find_last_not_of("-.0123456789");
    const bool has_weight = at != std::string::npos && path_and_weight[at] == '@';
    return has_weight ? path_and_weight.substr(0, at) : path_and_weight;
}

std::vector<Script> read_scripts(const Request& request) {
    std::vector<Script> scripts;
    for (const std::string& name : request.builtins)
        scripts.push_back(read_script(name, true, request));
    for (const std::string& path : request.scripts)
        scripts.push_back(read_script(path, false, request));
    return scripts;
}

}
