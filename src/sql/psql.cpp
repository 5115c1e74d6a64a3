#include "pgcontend/sql/psql.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <span>
#include <utility>

namespace pgcontend::sql {
namespace {

class PsqlReader {
public:
    PsqlReader(std::string_view text, const std::string& file, ScriptKind kind)
        : rest_(text), file_(file), kind_(kind) {}

    std::vector<PsqlCommand> read() {
        while (read_until_other_text()) {
        }
        end_statement();
        return std::move(commands_);
    }

private:
    // What follows a backslash or a COPY is not SQL, and may have misled the scanner. True if it
    // stopped after such text, and must begin again from there.
    bool read_until_other_text() {
        const PartialScan scanned = scan_until_fault(rest_, file_, line_);
        for (const Token& token : scanned.tokens) {
            if (token.kind == Token::Kind::comment) continue;
            if (token.is("\\")) {
                skip_to(token);
                read_meta_command(trimmed(take_line().substr(1)), token.line);
                return true;
            }
            if (!end_.is_at(token)) {
                tokens_.push_back(token);
            } else if (end_statement() && reads_stdin(commands_.back().text)) {
                skip_to(token);
                take_line();
                read_copy_data(commands_.back().copy_data);
                return true;
            }
        }
        if (!scanned.fault.empty()) throw InputError(scanned.fault);
        return false;
    }

    static bool reads_stdin(const std::string& text) {
        return lower_case(text.substr(0, 4)) == "copy" && Words(text).has({"from", "stdin"});
    }

    void skip_to(const Token& token) {
        rest_ = {token.text.begin(), rest_.end()};
        line_ = token.line;
    }

    std::string_view take_line() {
        const std::string_view line = rest_.substr(0, rest_.find('\n'));
        rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
        ++line_;
        return line;
    }

    void read_copy_data(std::string& data) {
        while (!rest_.empty()) {
            const std::string_view line = take_line();
            if (line == "\\.") return;
            data.append(line) += '\n';
        }
    }

    void read_meta_command(std::string_view text, std::size_t line) {
        const std::string_view name = text.substr(0, text.find_first_of(" \t"));
        if (text == "g" || text == "gexec") {
            if (end_statement()) commands_.back().is_gexec = text == "gexec";
            return;
        }
        const std::string argument = lower_case(trimmed(text.substr(name.size())));
        const bool is_harmless =
            is_among(name, {"restrict", "unrestrict", "echo", "qecho", "warn", "timing", "pset",
                            "x", "t", "a"}) ||
            (name == "set" && is_among(argument.substr(0, argument.find_first_of(" \t")),
                                       {"on_error_stop", "echo", "verbosity", "quiet"})) ||
            (kind_ == ScriptKind::schema && is_among(name, {"c", "connect", "encoding"}));
        if (!is_harmless || !tokens_.empty())
            throw InputError(
                fmt::format("{}:{}: psql's \\{} cannot be followed here; {}", file_, line,
                            printable(name.substr(0, 20)),
                            is_among(name, {"i", "ir", "include", "include_relative"})
                                ? "put that file's SQL in its place"
                                : "take it out, and give the SQL that the server would receive"));
    }

    bool end_statement() {
        end_ = {};
        if (tokens_.empty()) return false;
        commands_.push_back({std::string(text_of(tokens_)), file_, tokens_.front().line});
        tokens_.clear();
        return true;
    }

    std::string_view rest_;
    std::size_t line_ = 1; // On which rest_ begins.
    const std::string& file_;
    ScriptKind kind_;
    StatementEnd end_;
    std::vector<Token> tokens_; // Of the statement so far.
    std::vector<PsqlCommand> commands_;
};

}

std::vector<PsqlCommand> read_psql_script(std::string_view text, const std::string& file,
                                          ScriptKind kind) {
    return PsqlReader(text, file, kind).read();
}

Words::Words(std::string_view text) : tokens_(scan_until_fault(text, "", 1).tokens) {
    std::erase_if(tokens_, [](const Token& token) { return token.kind == Token::Kind::comment; });
}

bool Words::has_at(std::size_t at, std::initializer_list<std::string_view> spellings) const {
    return at <= tokens_.size() && spellings.size() <= tokens_.size() - at &&
           std::ranges::equal(std::span(tokens_).subspan(at, spellings.size()), spellings,
                              &Token::is);
}

std::size_t Words::find(std::initializer_list<std::string_view> spellings) const {
    std::size_t at = 0;
    while (at < tokens_.size() && !has_at(at, spellings))
        ++at;
    return at;
}

std::string Words::text(std::size_t from, std::size_t until) const {
    until = std::min(until, tokens_.size());
    if (from >= until) return {};
    return std::string(text_of(std::span(tokens_).subspan(from, until - from)));
}

bool mentions(std::string_view text, std::string_view word) {
    const std::string lower = lower_case(text);
    for (std::size_t at = lower.find(word); at != lower.npos; at = lower.find(word, at + 1))
        if ((at == 0 || !is_word_character(lower[at - 1])) &&
            !is_word_character(lower[at + word.size()]))
            return true;
    return false;
}

Concurrently concurrently(const Words& statement) {
    if (!statement.has({"concurrently"})) return Concurrently::no;
    if (statement.begins({"create", "index"}) || statement.begins({"create", "unique", "index"}))
        return Concurrently::create_index;
    if (statement.begins({"drop", "index"})) return Concurrently::drop_index;
    if (statement.begins({"alter", "table"})) return Concurrently::detach;
    const bool is_off =
        statement.has({"concurrently", "false"}) || statement.has({"concurrently", "off"});
    return statement.begins({"reindex"}) && !is_off ? Concurrently::reindex : Concurrently::no;
}

bool needs_no_transaction(const Words& statement) {
    return concurrently(statement) != Concurrently::no || statement.begins({"vacuum"}) ||
           statement.begins({"alter", "system"}) || statement.begins({"discard", "all"}) ||
           (statement.begins_with_any({"create", "drop", "reindex"}) &&
            (statement.has_at(1, {"database"}) || statement.has_at(1, {"tablespace"}))) ||
           statement.begins({"reindex", "schema"});
}

}
