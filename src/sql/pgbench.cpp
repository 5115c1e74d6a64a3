#include "pgcontend/sql/pgbench.hpp"

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <utility>

namespace pgcontend::sql {
namespace {

using Kind = Command::Kind;

constexpr std::size_t max_commands = 10'000;

bool is_quoted(const Token& token) {
    return token.kind == Token::Kind::string || token.kind == Token::Kind::quoted_name;
}

bool is_adjacent(const Token& token, const Token& next) {
    return token.text.end() == next.text.begin();
}

Kind kind_of(std::span<const Token> tokens) {
    const auto has = [&](std::size_t at, std::initializer_list<std::string_view> words) {
        return at < tokens.size() && tokens[at].is_among(words);
    };
    if (has(0, {"begin", "start"})) return Kind::begin;
    if (has(0, {"commit", "end"})) return Kind::commit;
    if (has(0, {"rollback", "abort"}))
        return has(1, {"to"}) || has(2, {"to"}) ? Kind::rollback_to : Kind::rollback;
    if (has(0, {"savepoint"})) return Kind::savepoint;
    if (has(0, {"release"})) return Kind::release;
    if (has(0, {"set"}) && has(has(1, {"local", "session"}) ? 2 : 1,
                               {"transaction", "transaction_isolation", "transaction_deferrable"}))
        return Kind::set_transaction;
    return Kind::sql;
}

// pgbench looks for variables everywhere, and passes over runs of colons.
void find_placeholders(Command& command, std::span<const Token> tokens) {
    std::vector<bool> quoted;
    for (const Token& token : tokens)
        quoted.resize(command.text.find(token.text, quoted.size()) + token.text.size(),
                      is_quoted(token));
    const std::string_view text = command.text;
    for (std::size_t at = 0; at < text.size(); ++at)
        if (text[at] == ':' && (at == 0 || text[at - 1] != ':'))
            if (const std::string_view name = variable_name(text.substr(at + 1)); !name.empty())
                command.placeholders.push_back({at, std::string(name), quoted[at]});
}

// "10 ms", "10ms" or ":delay".
void read_sleep(Command& command, std::string_view arguments) {
    const std::size_t length = arguments.starts_with(':')
                                   ? 1 + variable_name(arguments.substr(1)).size()
                                   : arguments.find_first_not_of("0123456789");
    const std::string_view amount = arguments.substr(0, length);
    command.word = lower_case(trimmed(arguments.substr(amount.size())));
    if (amount.empty() || !is_among(command.word, {"", "us", "ms", "s"}))
        throw InputError("write \\sleep NUMBER [us|ms|s]");
    command.expression = Expression::parse(amount);
}

class ScriptParser {
public:
    ScriptParser(std::string_view text, const std::string& name) : text_(text), name_(name) {
        // No-break spaces come with pasted text. To SQL they are letters, so only quotations keep
        // them.
        for (std::size_t at = 0; at < text.size(); ++at)
            for (std::size_t left = leading_space(text.substr(at)); left > 0; --left, ++at)
                if (text_[at] != '\n') text_[at] = ' ';
        tokens_ = scan(text_, name);
        for (const Token& token : tokens_)
            if (is_quoted(token))
                text.copy(&text_[offset(token)], token.text.size(), offset(token));
        std::erase_if(tokens_,
                      [](const Token& token) { return token.kind == Token::Kind::comment; });
    }

    std::vector<Command> commands() {
        while (next_ < tokens_.size()) {
            const bool is_joint = tokens_[next_].is("\\") && next_ + 1 < tokens_.size() &&
                                  tokens_[next_ + 1].is(";") &&
                                  is_adjacent(tokens_[next_], tokens_[next_ + 1]);
            if (is_joint) ++next_;
            const Token& token = tokens_[next_++];
            if (token.is("\\")) {
                end_statement(false);
                blaming(place(token), [&] { read_backslash_command(token); });
            } else if (end_.is_at(token)) {
                end_statement(is_joint);
            } else {
                statement_.push_back(token);
            }
        }
        end_statement(false);
        if (!open_branches_.empty())
            throw InputError(commands_[open_branches_.back()].place +
                             ": this branch needs an \\endif");
        commands_.push_back({.kind = Kind::commit, .place = name_});
        return std::move(commands_);
    }

private:
    std::size_t offset(const Token& token) const {
        return static_cast<std::size_t>(token.text.data() - text_.data());
    }
    std::string place(const Token& token) const { return fmt::format("{}:{}", name_, token.line); }

    void add(Command command) {
        if (commands_.size() == max_commands)
            throw InputError(fmt::format("{}: a script may have {} commands at most", command.place,
                                         max_commands));
        commands_.push_back(std::move(command));
    }

    void end_statement(bool is_joined) {
        if (!statement_.empty()) {
            add(command_of(statement_, place(statement_[0])));
            find_placeholders(commands_.back(), statement_);
            commands_.back().is_joined = true;
        }
        if (!commands_.empty()) commands_.back().is_joined &= is_joined;
        statement_.clear();
        end_ = {};
    }

    // A backslash at the end of a line continues it. A comment or a semicolon may end it.
    std::string take_line(const Token& backslash) {
        std::string line;
        std::size_t at = offset(backslash) + 1;
        for (bool continues = true; continues && at < text_.size();) {
            const std::size_t end = std::min(text_.find('\n', at), text_.size());
            line.append(text_, at, end - at);
            at = end + 1;
            continues = line.ends_with('\\');
            if (continues) line.back() = ' ';
        }
        while (next_ < tokens_.size() && offset(tokens_[next_]) < at)
            ++next_;
        line = trimmed(line.substr(0, line.find(" --")));
        if (line.ends_with(';')) line.pop_back();
        return line;
    }

    void read_backslash_command(const Token& backslash) {
        static const std::map<std::string_view, Kind> kinds{
            {"set", Kind::set},
            {"sleep", Kind::sleep},
            {"if", Kind::if_},
            {"elif", Kind::elif},
            {"else", Kind::else_},
            {"endif", Kind::endif},
            {"startpipeline", Kind::start_pipeline},
            {"syncpipeline", Kind::sync_pipeline},
            {"endpipeline", Kind::end_pipeline},
        };
        const std::string line = take_line(backslash);
        const std::string name = lower_case(variable_name(line));
        const std::string_view arguments = trimmed(std::string_view(line).substr(name.size()));
        if (name == "gset" || name == "aset")
            return store({std::string(arguments), name == "gset"});
        if (name == "shell" || name == "setshell")
            throw InputError("shell commands are never run; use \\set, \\gset or -D");
        if (!kinds.contains(name))
            throw InputError(
                fmt::format("pgbench has no command {}; take it out", in_quotes(name)));

        Command command{.kind = kinds.at(name), .place = place(backslash)};
        if (command.kind == Kind::set) {
            command.word = variable_name(arguments);
            if (command.word.empty()) throw InputError("write \\set NAME EXPRESSION");
        }
        if (command.kind == Kind::set || command.kind == Kind::if_ || command.kind == Kind::elif)
            command.expression = Expression::parse(arguments.substr(command.word.size()));
        else if (command.kind == Kind::sleep)
            read_sleep(command, arguments);
        else if (!arguments.empty())
            throw InputError(fmt::format("\\{} takes nothing; give it a line of its own", name));
        link_branch(command.kind);
        add(std::move(command));
    }

    // \gset takes the last of several joined statements, and \aset each of them.
    void store(const Command::Store& how) {
        if (commands_.empty() || !commands_.back().is_sql() || commands_.back().store ||
            variable_name(how.prefix) != how.prefix)
            throw InputError("write a statement, and then \\gset or \\aset and at most a prefix");
        auto command = commands_.rbegin();
        command->store = how;
        if (how.needs_one_row) return;
        for (++command; command != commands_.rend() && command->is_joined; ++command)
            command->store = how;
    }

    void link_branch(Kind kind) {
        if (kind == Kind::elif || kind == Kind::else_ || kind == Kind::endif) {
            if (open_branches_.empty()) throw InputError("this needs an \\if before it");
            Command& previous = commands_[open_branches_.back()];
            if (previous.kind == Kind::else_ && kind != Kind::endif)
                throw InputError("only \\endif may follow \\else");
            previous.next_branch = commands_.size();
            open_branches_.pop_back();
        }
        if (kind == Kind::if_ || kind == Kind::elif || kind == Kind::else_)
            open_branches_.push_back(commands_.size());
    }

    std::string text_;
    const std::string& name_;
    std::vector<Token> tokens_;
    std::size_t next_ = 0;
    std::vector<Token> statement_;
    StatementEnd end_;
    std::vector<std::size_t> open_branches_;
    std::vector<Command> commands_;
};

}

bool Command::is_plainly_a_write() const {
    return kind == Kind::sql && is_among(word, {"insert", "update", "delete", "merge"});
}

bool Command::can_be_planned() const {
    return is_plainly_a_write() ||
           (kind == Kind::sql && is_among(word, {"select", "with", "values", "table"}));
}

bool Command::mentions(std::string_view part) const {
    return lower_case(text).find(part) != std::string::npos;
}

Command command_of(std::span<const Token> tokens, std::string place) {
    Command command{.kind = kind_of(tokens), .place = std::move(place)};
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (at > 0 && !is_adjacent(tokens[at - 1], tokens[at])) command.text += ' ';
        command.text += tokens[at].text;
        if (command.word.empty() && !tokens[at].is("(")) command.word = lower_case(tokens[at].text);
    }
    if (tokens.size() > 1) command.second_word = lower_case(tokens[1].text);
    command.chains = tokens.size() > 1 && tokens.back().is("chain") && tokens.last(2)[0].is("and");
    return command;
}

std::vector<Command> parse_script(std::string_view text, const std::string& name) {
    return ScriptParser(text, name).commands();
}

Builtin builtin_script(std::string_view prefix) {
    const std::string account = "\\set aid random(1, 100000 * :scale)\n";
    const std::string balance = "SELECT abalance FROM pgbench_accounts WHERE aid = :aid;\n";
    const auto transfer = [&](std::string_view more_updates) {
        return fmt::format(R"({}\set bid random(1, :scale)
\set tid random(1, 10 * :scale)
\set delta random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
{}{}INSERT INTO pgbench_history (tid, bid, aid, delta, mtime)
VALUES (:tid, :bid, :aid, :delta, CURRENT_TIMESTAMP);
END;)",
                           account, balance, more_updates);
    };
    std::vector<Builtin> builtins{
        {"tpcb-like",
         transfer("UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;\n"
                  "UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = :bid;\n")},
        {"simple-update", transfer("")},
        {"select-only", account + balance}};
    std::erase_if(builtins, [&](const Builtin& each) { return !each.name.starts_with(prefix); });
    if (builtins.size() != 1)
        throw InputError(
            fmt::format("-b {}: give tpcb-like, simple-update or select-only", in_quotes(prefix)));
    return builtins[0];
}

}
