#include "pgcontend/sql/normalized.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

namespace pgcontend::sql {
namespace {

// A statement's tokens, each of which can be spelt anew.
struct Respelling {
    std::vector<Token> tokens;
    std::vector<std::string> spellings;

    explicit Respelling(std::string_view text, std::string_view place = "") {
        for (const Token& token : scan(text, place))
            if (token.kind != Token::Kind::comment) {
                tokens.push_back(token);
                spellings.emplace_back(token.text);
            }
    }

    // An index that has run off either end matches nothing.
    bool has(std::size_t at, std::initializer_list<std::string_view> words) const {
        return at < tokens.size() && tokens[at].is_among(words);
    }
    bool has(std::size_t at, Token::Kind kind) const {
        return at < tokens.size() && tokens[at].kind == kind;
    }
    void replace(std::size_t first, std::size_t end, std::string spelling) {
        std::fill_n(&spellings[first], end - first, "");
        spellings[first] = std::move(spelling);
    }

    std::string joined(std::size_t first = 0, std::size_t end = SIZE_MAX) const {
        std::string whole;
        for (std::size_t at = first; at < std::min(end, tokens.size()); ++at)
            if (!spellings[at].empty()) whole += spellings[at] + ' ';
        return whole;
    }
};

// Where the name of a type begins, if one ends just before `end`: `date`, `app.mood`,
// `character varying(9)`, `timestamp(0) with time zone`.
std::optional<std::size_t> type_before(const Respelling& text, std::size_t end) {
    std::size_t at = end - 1;
    if (text.has(at, {"zone"}) && text.has(at - 2, {"with", "without"})) at -= 3;
    if (text.has(at, {")"})) {
        do
            --at;
        while (text.has(at, Token::Kind::number) || text.has(at, {","}));
        if (!text.has(at--, {"("})) return std::nullopt;
    }
    if (text.has(at, {"varying", "precision"})) --at;
    const bool is_type =
        text.has(at, Token::Kind::quoted_name) || text.has(at - 1, {"."}) ||
        (text.has(at, Token::Kind::word) && !text.tokens[at].is_keyword) ||
        text.has(at, {"bigint",  "bit",       "boolean", "char", "character", "dec",
                      "decimal", "double",    "float",   "int",  "integer",   "interval",
                      "name",    "nchar",     "numeric", "real", "smallint",  "text",
                      "time",    "timestamp", "varchar", "xml"});
    if (!is_type) return std::nullopt;
    while (at >= 2 && text.has(at - 1, {"."}))
        at -= 2;
    return at;
}

void respell_typed_constant(Respelling& text, std::size_t constant) {
    const auto first = type_before(text, constant);
    if (!first) return;
    std::size_t end = constant + 1;
    while (text.has(*first, {"interval"}) &&
           text.has(end, {"year", "month", "day", "hour", "minute", "second", "to"}))
        ++end;
    const std::string_view name = text.tokens[constant].text;
    const std::string fields = text.joined(constant + 1, end);
    // A cast would read the 5 of `interval '5' day` as seconds.
    text.replace(*first, end,
                 end == constant + 2 ? fmt::format("({} * interval '1' {})", name, fields)
                                     : fmt::format("CAST({} AS {}{})", name,
                                                   text.joined(*first, constant), fields));
}

void respell_constants(Respelling& text, Token::Kind kind) {
    for (std::size_t at = 0; at < text.tokens.size(); ++at) {
        const Token& token = text.tokens[at];
        if (text.has(at - 2, {"extract"}) && text.has(at - 1, {"("}) &&
            text.has(at + 1, {"from"})) {
            const char* const quote = token.kind == Token::Kind::word ? "'" : "";
            text.replace(at - 2, at + 2,
                         fmt::format("pg_catalog.extract({0}{1}{0},", quote, token.text));
        } else if (token.kind == kind) {
            respell_typed_constant(text, at);
        }
    }
}

bool is_constant(const Token& token) {
    return token.kind == Token::Kind::parameter || token.kind == Token::Kind::string ||
           token.kind == Token::Kind::number || token.is_among({"true", "false", "null"});
}

// The constants of the select list, GROUP BY, HAVING and ORDER BY.
std::vector<std::size_t> grouped_constants(const Respelling& text) {
    std::vector<std::size_t> constants;
    struct Level {
        bool is_grouped = false;
        bool is_query = false; // Elsewhere, FROM is part of a function's syntax.
    };
    std::vector<Level> levels(1); // One more for each open parenthesis.
    for (std::size_t at = 0; at < text.tokens.size(); ++at) {
        const Token& token = text.tokens[at];
        if (token.is("(")) levels.push_back({levels.back().is_grouped});
        if (token.is(")") && levels.size() > 1) levels.pop_back();
        Level& level = levels.back();
        level.is_query |= token.is("select");
        if (token.is_among({"select", "by", "having"})) level.is_grouped = true;
        if (level.is_query && token.is_among({"from", "where", "limit", "offset", "fetch"}) &&
            !text.has(at - 1, {"distinct"}))
            level.is_grouped = false;
        if (level.is_grouped && is_constant(token)) constants.push_back(at);
    }
    return constants;
}

// How many tokens around two constants are alike, with any constant like any other.
std::size_t likeness(std::span<const Token> tokens, std::size_t one, std::size_t other) {
    constexpr std::size_t reach = 40;
    std::size_t count = 0;
    for (const std::size_t step : {std::size_t{1}, SIZE_MAX})
        for (std::size_t a = one + step, b = other + step, left = reach;
             left > 0 && std::max(a, b) < tokens.size() &&
             (tokens[a].is(lower_case(tokens[b].text)) ||
              (is_constant(tokens[a]) && is_constant(tokens[b])));
             a += step, b += step, --left)
            ++count;
    return count;
}

}

Normalized read_normalized(std::string_view query, const std::string& place) {
    Respelling text(query, place);
    // The executions of an SQL PREPARE are counted under its whole text.
    if (text.has(0, {"prepare"})) {
        const auto as =
            std::ranges::find_if(text.tokens, [](const Token& t) { return t.is("as"); });
        if (as != text.tokens.end())
            text.replace(0, static_cast<std::size_t>(as - text.tokens.begin()) + 1, "");
    }
    respell_constants(text, Token::Kind::parameter);
    if (text.has(text.tokens.size() - 1, {";"})) text.spellings.back().clear();

    const std::string respelt = text.joined();
    const std::vector<Token> tokens = scan(respelt, place);
    if (tokens.empty()) throw InputError(place + ": it has no SQL");
    Normalized result{.command = command_of(tokens, place),
                      .has_squashed_list = query.find("/*, ... */") != query.npos};
    result.command.text = respelt;
    StatementEnd end;
    for (const Token& token : tokens) {
        result.is_one_statement &= !end.is_at(token);
        if (token.kind == Token::Kind::parameter)
            result.command.placeholders.push_back(
                {static_cast<std::size_t>(token.text.data() - respelt.data()),
                 std::string(token.text.substr(1))});
    }
    return result;
}

std::string with_matching_constants(std::string_view query) {
    constexpr std::size_t max_constants = 500; // Each is compared with each.
    // The copies that are still constants must first be spelt as the parameters are.
    Respelling original(query);
    respell_constants(original, Token::Kind::string);
    const std::string respelt = original.joined();
    Respelling text(respelt);
    std::vector<std::size_t> constants = grouped_constants(text);
    if (constants.size() > max_constants) constants.clear();
    for (const std::size_t at : constants) {
        if (!text.has(at, Token::Kind::parameter)) continue;
        std::size_t best = 1; // One token alike is only a comma or a parenthesis.
        for (const std::size_t other : constants) {
            if (other >= at && text.has(other, Token::Kind::parameter)) continue;
            const std::size_t alike = likeness(text.tokens, at, other);
            if (alike <= best) continue;
            best = alike;
            text.spellings[at] = text.spellings[other];
        }
    }
    return text.joined();
}

std::string with_casts(std::string_view query, const std::map<std::string, std::string>& types) {
    Respelling text(query);
    for (std::string& spelling : text.spellings)
        if (const auto type = types.find(spelling); type != types.end())
            spelling = fmt::format("CAST({} AS {})", spelling, type->second);
    return text.joined();
}

}
