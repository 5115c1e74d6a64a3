#include "pgcontend/sql/outline.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/sql/token.hpp"

#include <algorithm>
#include <functional>
#include <span>

namespace pgcontend::sql {
namespace {

constexpr std::size_t most_tables_named = 64;

// A text that was cut within a quotation or a comment is read up to there.
std::vector<Token> tokens_before_cut(std::string_view text) {
    for (int tries = 0; tries < 8; ++tries) {
        try {
            std::vector<Token> tokens = scan(text, "");
            std::erase_if(tokens, [](const Token& t) { return t.kind == Token::Kind::comment; });
            return tokens;
        } catch (const InputError&) {
            // Quotes within a dollar quotation could be many, so the later tries look past them.
            const std::size_t cut =
                tries < 4 ? text.find_last_of("'\"$/") : text.find_first_of("'\"$/");
            text = text.substr(0, cut == text.npos ? 0 : cut);
        }
    }
    return {};
}

std::string upper_case(std::string_view word) {
    std::string upper(word);
    for (char& c : upper)
        if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
    return upper;
}

bool is_literal(const Token& token) {
    return token.kind == Token::Kind::string || token.kind == Token::Kind::number;
}

bool is_control(const Token& first) {
    return first.is_among({"begin", "start", "rollback", "abort", "savepoint", "release", "set",
                           "reset", "show", "discard", "deallocate"});
}

class Outliner {
public:
    explicit Outliner(std::span<const Token> tokens) : tokens_(tokens) {}

    Outline outline() {
        outline_.verb = at(0).is_keyword ? upper_case(at(0).text) : "SELECT";
        if (at(0).is_among({"commit", "end"}))
            outline_.kind = Outline::Kind::commit;
        else if (tokens_.empty() || is_control(at(0)))
            outline_.kind = Outline::Kind::control;
        else if (at(0).is_among({"select", "with", "insert", "update", "delete", "merge", "("}))
            read_query();
        else
            read_utility();
        return std::move(outline_);
    }

private:
    using Rows = Outline::Rows;

    // Out of range, also by wrapping around, it is a token that matches nothing.
    const Token& at(std::size_t place) const {
        static const Token none{Token::Kind::symbol, "", 0};
        return place < tokens_.size() ? tokens_[place] : none;
    }

    bool is_name(std::size_t place) const {
        return at(place).kind == Token::Kind::word || at(place).kind == Token::Kind::quoted_name;
    }

    // The place of the last part of a name such as ONLY public.orders.
    std::size_t end_of_name(std::size_t place) const {
        if (at(place).is_among({"only", "lateral"})) ++place;
        while (at(place + 1).is(".") && is_name(place + 2))
            place += 2;
        return place;
    }

    std::string add_table(std::size_t place) {
        place = end_of_name(place);
        if (!is_name(place)) return "";
        std::string name = at(place).name();
        if (std::ranges::count(outline_.tables, name) == 0 &&
            outline_.tables.size() < most_tables_named)
            outline_.tables.push_back(name);
        return name;
    }

    void change(const Token& verb, Rows rows, std::size_t table) {
        const std::string name = add_table(table);
        if (outline_.writes()) return;
        outline_.verb = upper_case(verb.text);
        outline_.rows = rows;
        outline_.table = name;
    }

    void lock_rows(Rows rows) { outline_.rows = std::max(outline_.rows, rows); }

    // extract(day FROM at) and IS DISTINCT FROM name no table.
    bool reads_table(std::size_t place) const {
        return at(place).is_among({"from", "join"}) && !at(place - 1).is("distinct") &&
               !at(place - 3).is_among({"extract", "substring", "trim"}) &&
               !at(end_of_name(place + 1) + 1).is("(");
    }

    // n = n + 1, n = usage.n - 1, and n = coalesce(n, 0) + 1, from the place of the first n.
    bool adds_to_itself(std::size_t place) const {
        if (!is_name(place) || !at(place + 1).is("=")) return false;
        const bool has_default = at(place + 2).is("coalesce");
        const std::size_t column = end_of_name(place + (has_default ? 4 : 2));
        return is_name(column) && at(column).name() == at(place).name() &&
               at(column + (has_default ? 4 : 1)).is_among({"+", "-"});
    }

    void read_query() {
        outline_.verb = "SELECT";
        bool is_ordered = false;
        bool is_in_condition = false;
        std::string sum;
        for (std::size_t place = 0; place < tokens_.size(); ++place) {
            const Token& token = at(place);
            const Token& next = at(place + 1);
            outline_.has_parameters |= token.kind == Token::Kind::parameter;
            if (adds_to_itself(place)) sum = token.name();
            outline_.accumulates = !sum.empty();
            is_in_condition |= outline_.accumulates && token.is("where");
            outline_.uses_result |= (outline_.accumulates && token.is("returning")) ||
                                    (is_in_condition && is_name(place) && token.name() == sum);
            if (token.kind != Token::Kind::word) continue;

            if (token.is("insert") && next.is("into")) {
                change(token, Rows::insert, place + 2);
            } else if (token.is("merge") && next.is("into")) {
                change(token, Rows::update, place + 2);
            } else if (token.is("delete") && next.is("from")) {
                change(token, Rows::remove, place + 2);
            } else if (token.is("update") && at(place - 1).is("do")) {
                if (outline_.rows == Rows::insert) outline_.rows = Rows::upsert;
            } else if (token.is("update") && !at(place - 1).is_among({"for", "key", "then"})) {
                change(token, Rows::update, place + 1);
            } else if (token.is("for")) {
                if (next.is("update")) lock_rows(Rows::for_update);
                if (next.is("no")) lock_rows(Rows::no_key_update);
                if (next.is("share")) lock_rows(Rows::share);
                if (next.is("key")) lock_rows(Rows::key_share);
            } else if (token.is("skip") && next.is("locked")) {
                outline_.skips_locked = true;
            } else if (token.is_among({"order", "limit"})) {
                outline_.takes_first = is_ordered && token.is("limit");
                is_ordered = token.is("order");
            } else if (reads_table(place)) {
                add_table(place + 1);
            } else if (token.is_among({"current_date", "current_timestamp", "localtimestamp"}) ||
                       (token.is("now") && next.is("("))) {
                outline_.reads_clock = true;
            } else if (!token.is_keyword && next.is("(") && outline_.function.empty()) {
                outline_.function = token.name();
            }
        }
        if (outline_.table.empty() && !outline_.tables.empty()) outline_.table = outline_.tables[0];
        if (!outline_.table.empty()) outline_.function.clear();
    }

    void read_utility() {
        std::size_t place = 1;
        if (at(0).is_among({"alter", "create", "drop", "refresh"})) {
            while (at(place).is_among(
                {"or", "replace", "unique", "materialized", "temp", "temporary", "unlogged"}))
                ++place;
            if (at(place).is_keyword) outline_.verb += ' ' + upper_case(at(place).text);
            if (!at(place).is_among({"table", "index", "view"})) return;
            if (outline_.verb == "CREATE INDEX")
                while (place < tokens_.size() && !at(place).is("on"))
                    ++place;
        } else if (at(0).is_among({"call", "execute"})) {
            if (is_name(1)) outline_.function = at(end_of_name(1)).name();
            return;
        } else if (!at(0).is_among(
                       {"lock", "truncate", "vacuum", "analyze", "cluster", "reindex", "copy"})) {
            return;
        }
        while (at(place).is_among({"table", "index", "view", "on", "if", "not", "exists",
                                   "concurrently", "full", "freeze", "verbose", "analyze"}))
            ++place;
        outline_.table = add_table(place);
    }

    std::span<const Token> tokens_;
    Outline outline_;
};

// A list of any length, a negative number and a parameter all count as one constant.
std::size_t fingerprint_of(std::span<const Token> tokens) {
    std::string shape;
    for (const Token& token : tokens)
        if (!is_literal(token) && token.kind != Token::Kind::parameter &&
            !token.is_among({",", "-", "(", ")", ";", "null", "true", "false"}))
            shape += token.name() + ' ';
    return std::hash<std::string>{}(shape);
}

// The constants of a WHERE clause that only says `column = constant`, once or more.
std::optional<std::size_t> key_of(std::span<const Token> tokens) {
    const auto where = std::ranges::find_if(tokens, [](const Token& t) { return t.is("where"); });
    if (where == tokens.end()) return std::nullopt;
    std::string constants;
    for (const Token& token : std::span(where + 1, tokens.end())) {
        if (token.is_among({"for", "returning", "limit", "order", ";"})) break;
        if (is_literal(token))
            constants.append(token.text).push_back(' ');
        else if (token.kind != Token::Kind::quoted_name &&
                 (token.kind != Token::Kind::word || token.is_among({"or", "select"})) &&
                 !token.is_among({"=", "."}))
            return std::nullopt;
    }
    if (constants.empty()) return std::nullopt;
    return std::hash<std::string>{}(constants);
}

}

std::string Outline::name() const {
    if (!table.empty()) return verb + ' ' + table;
    return function.empty() ? verb : verb + ' ' + function + "()";
}

Glance glance_at(std::string_view text) {
    const std::vector<Token> all = tokens_before_cut(text.substr(0, text.find('\0')));
    const auto ends_statement = [](const Token& token) { return token.is(";"); };

    // "BEGIN; UPDATE ...; COMMIT" in one message is named for its work.
    std::span<const Token> tokens = all;
    while (!tokens.empty() && is_control(tokens[0])) {
        const auto end = std::ranges::find_if(tokens, ends_statement);
        if (tokens.end() - end <= 1) break;
        tokens = {end + 1, tokens.end()};
    }
    return {.outline = Outliner(tokens).outline(),
            .fingerprint = fingerprint_of(tokens),
            .key = key_of(tokens),
            .is_one_statement =
                std::ranges::find_if(all, ends_statement) - all.begin() >= std::ssize(all) - 1};
}

}
