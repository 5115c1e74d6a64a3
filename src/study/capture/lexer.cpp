#include "lexer.hpp"

#include "../sql_text.hpp"
#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <utility>

namespace pgcontend::capture {
namespace {

using sql_text::leading_name;

constexpr std::size_t max_commands = 10'000;

// Splits at semicolons and backslash commands, outside strings and comments.
class Lexer : private sql_text::Cursor {
public:
    Lexer(std::string_view text, std::string name, char variable_mark)
        : Cursor{text}, name_(std::move(name)), variable_mark_(variable_mark) {}

    std::vector<Command> commands() {
        while (!rest.empty())
            next_token();
        end_statement();
        return std::move(commands_);
    }

private:
    std::string place() const { return fmt::format("{}:{}", name_, line); }
    [[noreturn]] void refuse(std::string_view reason) const {
        throw InputError(fmt::format("{}: {}", place(), reason));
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
        const char c = rest[0];
        if (const std::size_t space = leading_space(rest)) return skip(space);
        if (rest.starts_with("--")) return skip(rest.find('\n'));
        if (rest.starts_with("/*")) return skip(comment_length());
        if (c == ';' || rest.starts_with("\\;")) {
            take(c == ';' ? 1 : 2);
            return end_statement();
        }
        if (c == '\\') return meta_command();
        if (c == '\'' || c == '"') return keep_quoted(quoted_length(0));
        if (rest.starts_with("e'") || rest.starts_with("E'")) return keep_quoted(quoted_length(1));
        if (rest.starts_with("::")) return keep(2);
        if (const auto name = variable_at(0); !name.empty()) {
            sql_.placeholders.push_back({sql_.text.size(), std::string(name)});
            return keep(1 + name.size());
        }
        if (c == '$') {
            const auto tag = rest.substr(0, leading_name(rest.substr(1)).size() + 2);
            if (tag.size() > 1 && tag.back() == '$') {
                const auto end = rest.find(tag, tag.size());
                if (end == rest.npos)
                    refuse(fmt::format("the string never ends; close it with {}", tag));
                return keep_quoted(end + tag.size());
            }
        }
        const auto word = leading_name(rest);
        if (sql_.word.empty()) sql_.word = lower_case(word);
        keep(std::max<std::size_t>(word.size(), 1));
    }

    std::string_view variable_at(std::size_t at) const {
        if (rest[at] != variable_mark_) return {};
        const auto name = leading_name(rest.substr(at + 1));
        return !name.empty() && is_digit(name[0]) == (variable_mark_ == '$') ? name : "";
    }

    std::size_t comment_length() const {
        const auto length = sql_text::comment_length(rest);
        if (!length) refuse("the comment never ends; close it with */");
        return *length;
    }

    // `prefix` is 1 for the E of a string with escapes.
    std::size_t quoted_length(std::size_t prefix) const {
        const auto length = sql_text::quoted_length(rest.substr(prefix), prefix > 0);
        if (!length)
            refuse(fmt::format("the quotation never ends; close it with {}", rest[prefix]));
        return prefix + *length;
    }

    void keep_quoted(std::size_t length) {
        for (std::size_t at = 1; variable_mark_ == ':' && at < length; ++at)
            if (const auto name = variable_at(at); !name.empty() && rest[at - 1] != ':')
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

    // A backslash at the end of a line continues it. A comment or a semicolon may end it.
    std::string take_arguments() {
        std::string text(take(rest.find('\n')));
        while (text.ends_with('\\') && !rest.empty()) {
            text.back() = ' ';
            take(1);
            text += take(rest.find('\n'));
        }
        std::string_view arguments = trimmed(std::string_view(text).substr(0, text.find("--")));
        if (arguments.ends_with(';')) arguments.remove_suffix(1);
        return std::string(trimmed(arguments));
    }

    void meta_command() {
        const bool follows_sql = !sql_.text.empty();
        end_statement();
        Command command{.place = place()};
        take(1);
        const std::string name = lower_case(take(leading_name(rest).size()));
        if (!is_among(name, {"set", "sleep", "gset"}))
            refuse(fmt::format("capture does not run {}; it has \\set, \\gset and \\sleep",
                               in_quotes(name)));
        const std::string arguments = take_arguments();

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
            command.text = arguments.substr(
                0, arguments.starts_with(':')
                       ? 1 + leading_name(std::string_view(arguments).substr(1)).size()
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

    std::string name_;
    char variable_mark_;
    Command sql_;
    std::vector<Command> commands_;
};

}

std::vector<Command> split_commands(std::string_view text, std::string name, char variable_mark) {
    return Lexer(text, std::move(name), variable_mark).commands();
}

}
