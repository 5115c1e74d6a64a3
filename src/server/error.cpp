// A message's wording and its quotation marks follow lc_messages, which only a superuser may set.
// So no value is ever cut out of one: the SQLSTATE decides whether it is shown whole or not at all.
#include "pgcontend/server/error.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/token.hpp"

#include <fmt/core.h>

namespace pgcontend::server {
namespace {

using sql::is_among;

std::string_view field(const PGresult* result, int code) {
    const char* const text = PQresultErrorField(result, code);
    return text != nullptr ? text : "";
}

bool names_only_objects(std::string_view sqlstate) {
    return is_among(sqlstate.substr(0, 2), {"08", "23", "25", "28", "2B", "2D", "3D", "3F", "40",
                                            "44", "53", "55", "57"}) ||
           is_among(sqlstate,
                    {"42501", "42701", "42702", "42703", "42725", "42803", "42804", "42809",
                     "42846", "42883", "42P01", "42P02", "42P07", "42P08", "42P10", "42P18"});
}

// A function can raise any text under any SQLSTATE, and a foreign server's is passed on as it came.
bool is_the_servers_own(const PGresult* result) {
    const std::string_view source = field(result, PG_DIAG_SOURCE_FILE);
    return !is_among(
        source, {"pl_exec.c", "plperl.c", "plpy_elog.c", "pltcl.c", "dblink.c", "connection.c"});
}

std::string_view condition(std::string_view sqlstate) {
    constexpr std::pair<std::string_view, std::string_view> conditions[] = {
        {"0A", "the server does not support this"},
        {"21", "more than one row where one is allowed"},
        {"22001", "a string is too long"},
        {"22003", "a number is out of range"},
        {"22007", "invalid input syntax for a date or time"},
        {"22012", "division by zero"},
        {"22P02", "invalid input syntax for a type"},
        {"22", "a value was refused"},
        {"42601", "syntax error"},
        {"42704", "a type, role, setting or other object does not exist"},
        {"54", "a limit of the server's was passed"},
    };
    for (const auto& [prefix, words] : conditions)
        if (sqlstate.starts_with(prefix)) return words;
    return "the statement failed";
}

// The keyword, name or parameter that begins at `offset`, if one does.
std::string_view word_at(std::string_view text, std::size_t offset) {
    using enum sql::Token::Kind;
    try {
        for (const sql::Token& token : sql::scan(text, ""))
            if (token.text.data() == text.data() + offset &&
                (token.kind == word || token.kind == parameter))
                return token.text;
    } catch (const InputError&) {
        // A variable has left a quotation open, so anything could be a value.
    }
    return {};
}

}

ServerError error_of(const PGconn* connection, const PGresult* result, std::string_view sql) {
    const std::string sqlstate(field(result, PG_DIAG_SQLSTATE));
    if (sqlstate.empty()) return {std::string(trimmed(PQerrorMessage(connection))), ""};
    if (!is_the_servers_own(result))
        return {fmt::format("a function raised SQLSTATE {}; its message may quote a value, so see "
                            "the server's log",
                            sqlstate),
                sqlstate};
    const std::string position(field(result, PG_DIAG_STATEMENT_POSITION));
    const std::size_t offset =
        position.empty() ? sql.size() : sql::offset_of(std::stoi(position), sql);
    // Only the primary message, since the others quote statements and rows.
    if (names_only_objects(sqlstate))
        return {printable(field(result, PG_DIAG_MESSAGE_PRIMARY)), sqlstate, offset};

    const std::string_view word = word_at(sql, offset);
    return {
        fmt::format("{}{} (SQLSTATE {}); the message may quote a value, so see the server's log",
                    condition(sqlstate), word.empty() ? "" : " at " + in_quotes(word), sqlstate),
        sqlstate, offset};
}

}
