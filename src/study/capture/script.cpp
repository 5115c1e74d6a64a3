#include "script.hpp"

#include "expression.hpp"
#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pgcontend::capture {
namespace {

constexpr std::size_t max_commands = 10'000;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

std::string_view leading_name(std::string_view text) {
    return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Splits at semicolons and backslash commands, outside strings and comments.
class Lexer {
public:
    Lexer(std::string_view text, std::string name, char variable_mark)
        : rest_(text), name_(std::move(name)), variable_mark_(variable_mark) {}

    std::vector<Command> commands() {
        while (!rest_.empty())
            next_token();
        end_statement();
        return std::move(commands_);
    }

private:
    std::string place() const { return fmt::format("{}:{}", name_, line_); }
    [[noreturn]] void refuse(std::string_view reason) const {
        throw InputError(fmt::format("{}: {}", place(), reason));
    }

    std::string_view take(std::size_t length) {
        const auto taken = rest_.substr(0, length);
        rest_.remove_prefix(taken.size());
        line_ += static_cast<std::size_t>(std::ranges::count(taken, '\n'));
        return taken;
    }

    void keep(std::size_t length) {
        if (sql_.text.empty()) sql_.place = place();
        sql_.text += take(length);
    }

    void skip(std::size_t length) {
        take(length);
        if (!sql_.text.empty()) sql_.text += ' ';
    }

    void next_token() {
        const char c = rest_[0];
        if (trimmed(rest_.substr(0, 1)).empty() || c == '\n') return skip(1);
        if (rest_.starts_with("--")) return skip(rest_.find('\n'));
        if (rest_.starts_with("/*")) return skip(comment_length());
        if (c == ';' || rest_.starts_with("\\;")) {
            take(c == ';' ? 1 : 2);
            return end_statement();
        }
        if (c == '\\') return meta_command();
        if (c == '\'' || c == '"') return keep_quoted(quoted_length(0, false));
        if (rest_.starts_with("e'") || rest_.starts_with("E'"))
            return keep_quoted(quoted_length(1, true));
        if (rest_.starts_with("::")) return keep(2);
        if (const auto name = variable_at(0); !name.empty()) {
            sql_.placeholders.push_back({sql_.text.size(), std::string(name)});
            return keep(1 + name.size());
        }
        if (c == '$') {
            const auto tag = rest_.substr(0, leading_name(rest_.substr(1)).size() + 2);
            if (tag.size() > 1 && tag.back() == '$') {
                const auto end = rest_.find(tag, tag.size());
                if (end == rest_.npos) refuse("a dollar-quoted string has no end");
                return keep_quoted(end + tag.size());
            }
        }
        const auto word = leading_name(rest_);
        if (sql_.word.empty()) sql_.word = lower_case(word);
        keep(std::max<std::size_t>(word.size(), 1));
    }

    std::string_view variable_at(std::size_t at) const {
        if (rest_[at] != variable_mark_) return {};
        const auto name = leading_name(rest_.substr(at + 1));
        return !name.empty() && is_digit(name[0]) == (variable_mark_ == '$') ? name : "";
    }

    std::size_t comment_length() const {
        std::size_t at = 2;
        for (std::size_t depth = 1; depth > 0;) {
            if (at >= rest_.size()) refuse("a comment has no end");
            const auto pair = rest_.substr(at, 2);
            if (pair == "/*") ++depth;
            if (pair == "*/") --depth;
            at += pair == "/*" || pair == "*/" ? 2 : 1;
        }
        return at;
    }

    std::size_t quoted_length(std::size_t opening, bool backslashes) const {
        const char quote = rest_[opening];
        for (std::size_t at = opening + 1; at < rest_.size(); ++at) {
            if (backslashes && rest_[at] == '\\')
                ++at;
            else if (rest_[at] == quote && (++at == rest_.size() || rest_[at] != quote))
                return at;
        }
        refuse("a quote has no end");
    }

    void keep_quoted(std::size_t length) {
        for (std::size_t at = 1; variable_mark_ == ':' && at < length; ++at)
            if (const auto name = variable_at(at); !name.empty() && rest_[at - 1] != ':')
                sql_.placeholders.push_back({sql_.text.size() + at, std::string(name), true});
        keep(length);
    }

    void end_statement() {
        Command command = std::exchange(sql_, {});
        if (command.text.empty()) return;
        if (is_among(command.word, {"begin", "start"})) command.kind = Command::Kind::begin;
        if (is_among(command.word, {"end", "commit", "rollback", "abort"}))
            command.kind = Command::Kind::end;
        add(std::move(command));
    }

    void meta_command() {
        const bool follows_sql = !sql_.text.empty();
        end_statement();
        Command command{.place = place()};
        take(1);
        const std::string name = lower_case(take(leading_name(rest_).size()));
        if (!is_among(name, {"set", "sleep", "gset"}))
            refuse(fmt::format("capture does not run {}; it has \\set, \\gset and \\sleep",
                               in_quotes(name)));
        std::string line(take(rest_.find('\n')));
        while (line.ends_with('\\') && !rest_.empty()) {
            line.back() = ' ';
            take(1);
            line += take(rest_.find('\n'));
        }
        const auto arguments = trimmed(std::string_view(line).substr(0, line.find("--")));

        if (name == "gset") {
            if (!follows_sql) refuse("\\gset must end a statement, in place of its semicolon");
            commands_.back().gset_prefix = arguments;
            return;
        }
        if (name == "set") {
            command.kind = Command::Kind::set;
            command.word = leading_name(arguments);
            command.text = arguments.substr(command.word.size());
            if (command.word.empty()) refuse("write \\set NAME EXPRESSION");
        } else {
            command.kind = Command::Kind::sleep;
            command.text = arguments.substr(0, arguments.starts_with(':')
                                                   ? 1 + leading_name(arguments.substr(1)).size()
                                                   : arguments.find_first_not_of("0123456789"));
            command.word = arguments.substr(command.text.size());
        }
        add(std::move(command));
    }

    void add(Command command) {
        if (commands_.size() == max_commands)
            refuse(fmt::format("a script may have {} commands at most", max_commands));
        commands_.push_back(std::move(command));
    }

    std::string_view rest_;
    std::string name_;
    char variable_mark_;
    std::size_t line_ = 1;
    Command sql_;
    std::vector<Command> commands_;
};

// These would outlive the rollback, or disturb the savepoint that the capture runs under.
bool is_unsafe(const Command& command) {
    if (command.kind == Command::Kind::end)
        return lower_case(command.text + ' ').find(" to ") != std::string::npos;
    return command.kind == Command::Kind::sql &&
           is_among(command.word, {"prepare", "execute", "deallocate", "discard", "savepoint",
                                   "release", "copy", "load", "checkpoint"});
}

}

bool Command::is_plainly_a_write() const {
    return is_among(word, {"insert", "update", "delete", "merge"});
}

bool Command::can_be_planned() const {
    return is_plainly_a_write() || is_among(word, {"select", "with", "values", "table"});
}

Script read_script(const std::string& path_and_weight) {
    Script script;
    std::string path = path_and_weight;
    if (const auto at = path.rfind('@');
        at != path.npos && path.find_first_not_of("-.0123456789", at + 1) == path.npos) {
        script.weight = blaming("the weight in " + in_quotes(path), [&] {
            return static_cast<double>(parse_integer(path.substr(at + 1), 0, 1'000'000'000));
        });
        path.resize(at);
    }
    script.name = path.substr(path.rfind('/') + 1);
    if (script.name.size() > 4 && script.name.ends_with(".sql"))
        script.name.resize(script.name.size() - 4);

    std::string text;
    for (const Line& line : read_lines(path))
        text += line.text + '\n';
    script.commands = Lexer(text, path, ':').commands();

    if (std::ranges::count(script.commands, Command::Kind::sql, &Command::kind) == 0)
        throw InputError(fmt::format("{}: there is no SQL statement to capture", path));
    for (const Command& command : script.commands)
        if (is_unsafe(command))
            throw InputError(fmt::format("{}: capture cannot run this {} and leave the session as "
                                         "it was; take it out",
                                         command.place, in_quotes(command.word)));
    return script;
}

std::optional<Command> parse_normalised(std::string_view query, const std::string& place) {
    auto commands = Lexer(query, place, '$').commands();
    if (commands.size() != 1 || commands[0].kind != Command::Kind::sql ||
        !commands[0].can_be_planned())
        return std::nullopt;
    commands[0].place = place;
    return std::move(commands[0]);
}

}
