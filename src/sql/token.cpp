#include "pgcontend/sql/token.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>
#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

namespace pgcontend::sql {
namespace {

Token::Kind token_kind(const PgQuery__ScanToken& token) {
    using enum Token::Kind;
    switch (token.token) {
    case PG_QUERY__TOKEN__IDENT:
    case PG_QUERY__TOKEN__UIDENT:
        return word;
    case PG_QUERY__TOKEN__SCONST:
    case PG_QUERY__TOKEN__USCONST:
    case PG_QUERY__TOKEN__BCONST:
    case PG_QUERY__TOKEN__XCONST:
        return string;
    case PG_QUERY__TOKEN__ICONST:
    case PG_QUERY__TOKEN__FCONST:
        return number;
    case PG_QUERY__TOKEN__PARAM:
        return parameter;
    case PG_QUERY__TOKEN__SQL_COMMENT:
    case PG_QUERY__TOKEN__C_COMMENT:
        return comment;
    default:
        return token.keyword_kind == PG_QUERY__KEYWORD_KIND__NO_KEYWORD ? symbol : word;
    }
}

struct ScanError {
    std::string message;
    std::size_t offset;
};

// Adds all the tokens of `text`, without their lines, or none.
std::optional<ScanError> add_tokens(std::string_view text, std::vector<Token>& tokens) {
    const PgQueryScanResult result = pg_query_scan(std::string(text).c_str());
    std::optional<ScanError> error;
    if (result.error) {
        error = {result.error->message, offset_of(result.error->cursorpos, text)};
    } else {
        PgQuery__ScanResult* const unpacked = pg_query__scan_result__unpack(
            nullptr, result.pbuf.len, reinterpret_cast<const std::uint8_t*>(result.pbuf.data));
        // libpg_query gets the end of U&'...' wrong, so each token runs to the start of the next.
        for (std::size_t i = 0; i < unpacked->n_tokens; ++i) {
            const auto start = static_cast<std::size_t>(unpacked->tokens[i]->start);
            const std::size_t next = i + 1 < unpacked->n_tokens
                                         ? static_cast<std::size_t>(unpacked->tokens[i + 1]->start)
                                         : text.size();
            std::string_view spelling = text.substr(start, next - start);
            spelling = spelling.substr(0, spelling.find_last_not_of(" \t\n\r\f") + 1);
            Token::Kind kind = token_kind(*unpacked->tokens[i]);
            if (kind == Token::Kind::word && spelling.ends_with('"'))
                kind = Token::Kind::quoted_name;
            tokens.push_back(
                {kind, spelling, 0,
                 unpacked->tokens[i]->keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD});
        }
        pg_query__scan_result__free_unpacked(unpacked, nullptr);
    }
    pg_query_free_scan_result(result);
    return error;
}

std::size_t line_ends(const char* from, const char* to) {
    return static_cast<std::size_t>(std::count(from, to, '\n'));
}

}

bool Token::is(std::string_view spelling) const {
    return text.size() == spelling.size() && lower_case(text) == spelling;
}

bool Token::is_among(std::initializer_list<std::string_view> spellings) const {
    return std::ranges::any_of(spellings, [&](std::string_view each) { return is(each); });
}

std::string Token::name() const {
    if (kind != Kind::quoted_name) return lower_case(text);
    std::string result;
    for (std::size_t at = text.find('"') + 1; at + 1 < text.size(); at += text[at] == '"' ? 2 : 1)
        result += text[at];
    return result;
}

std::string quote_identifier(std::string_view name) {
    const bool needs_escapes = printable(name) != name;
    std::string quoted = needs_escapes ? "U&\"" : "\"";
    for (std::size_t at = 0; at < name.size(); ++at) {
        const auto byte = static_cast<unsigned char>(name[at]);
        // In UTF-8, U+0080 to U+009F are 0xC2 and then their own number.
        const bool is_c1 = byte == 0xc2 && at + 1 < name.size() && (name[at + 1] & 0xe0) == 0x80;
        if (needs_escapes && (byte < 0x20 || byte == 0x7f || byte == '\\' || is_c1))
            quoted +=
                fmt::format("\\{:04X}", static_cast<unsigned char>(name[at += is_c1 ? 1 : 0]));
        else
            quoted.append(byte == '"' ? 2 : 1, name[at]);
    }
    return quoted + '"';
}

std::size_t offset_of(int position, std::string_view text) {
    std::size_t offset = 0;
    for (; position > 1 && offset < text.size(); --position) {
        const int length = std::countl_one(static_cast<unsigned char>(text[offset]));
        offset += length >= 2 && length <= 4 ? static_cast<std::size_t>(length) : 1;
    }
    return std::min(offset, text.size());
}

PartialScan scan_until_fault(std::string_view text, std::string_view name, std::size_t first_line) {
    std::vector<Token> tokens;
    std::string fault;
    std::string_view rest = text;
    while (const auto error = add_tokens(rest, tokens)) {
        // Release 15 sees junk in the numbers that later ones take, such as 1_000 and 0xFF, and
        // in what pg_stat_statements makes of 'a'AND, which is $1AND.
        const std::string_view from = rest.substr(error->offset);
        if (add_tokens(rest.substr(0, error->offset), tokens) || from.empty() ||
            !error->message.starts_with("trailing junk")) {
            fault = fmt::format(
                "{}:{}: {}", name, first_line + line_ends(text.data(), from.data()),
                printable(error->message.substr(0, error->message.find(" at or near"))));
            break;
        }
        const bool is_parameter = from[0] == '$';
        const auto end = std::find_if_not(from.begin() + 1, from.end(), [&](char c) {
            return is_parameter ? is_digit(c) : is_word_character(c) || c == '.';
        });
        tokens.push_back(
            {is_parameter ? Token::Kind::parameter : Token::Kind::number, {from.begin(), end}, 0});
        rest = {end, from.end()};
    }
    const char* counted_to = text.data();
    for (Token& token : tokens)
        token.line = first_line +=
            line_ends(std::exchange(counted_to, token.text.data()), token.text.data());
    return {std::move(tokens), std::move(fault)};
}

std::vector<Token> scan(std::string_view text, std::string_view name, std::size_t first_line) {
    PartialScan scanned = scan_until_fault(text, name, first_line);
    if (!scanned.fault.empty()) throw InputError(scanned.fault);
    return std::move(scanned.tokens);
}

std::string_view text_of(std::span<const Token> tokens) {
    if (tokens.empty()) return {};
    return {tokens.front().text.begin(), tokens.back().text.end()};
}

bool StatementEnd::is_at(const Token& token) {
    const Token previous = std::exchange(previous_, token);
    if (previous.text.empty()) creates_ = token.is("create");
    if (token.is("(")) ++parentheses_;
    if (token.is(")") && parentheses_ > 0) --parentheses_;
    if (parentheses_ > 0) return false;
    if (creates_ && previous.is("begin") && token.is("atomic")) ++bodies_;
    // The END of a CASE follows an expression, and that of a body a whole statement or none.
    if (bodies_ > 0 && token.is("end") && previous.is_among({";", "atomic"})) --bodies_;
    if (bodies_ > 0 || !token.is(";")) return false;
    *this = {};
    return true;
}

}
