#include "connection.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::capture {
namespace {

// Only the primary message, since the others quote statements and rows.
ServerError error_of(const PGresult* result, const PGconn* connection) {
    const char* const primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char* const code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    std::string message = primary != nullptr ? primary : PQerrorMessage(connection);
    const std::string sqlstate = code != nullptr ? code : "";

    // A data exception quotes the value, and a syntax error may quote a string.
    const auto quote = message.find(sqlstate.starts_with("22") ? "\"" : "\"'");
    if (quote != message.npos) message.replace(quote, message.npos, "\"...\"");
    if (message.ends_with('\n')) message.pop_back();
    return {message, sqlstate};
}

// libpq's own complaint would quote the string, password and all.
void check_syntax(const std::string& target) {
    if (target.find('=') == target.npos && target.find("://") == target.npos) return;
    PQconninfoOption* const options = PQconninfoParse(target.c_str(), nullptr);
    if (options == nullptr)
        throw InputError("the connection string is malformed; write \"host=H dbname=D user=U\" or "
                         "postgresql://U@H/D");
    PQconninfoFree(options);
}

}

Connection::Connection(const std::string& target) {
    check_syntax(target);
    const char* const keys[] = {"fallback_application_name", "dbname", "client_encoding", nullptr};
    const char* const values[] = {"pgcontend", target.c_str(), "UTF8", nullptr};
    connection_.reset(PQconnectdbParams(keys, values, 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) throw error_of(nullptr, connection_.get());
    // Notices can hold anything that a function cares to print.
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char*) {}, nullptr);
    if (release() < 15)
        throw InputError(fmt::format("the server is PostgreSQL {}, and capture needs 15 or later; "
                                     "import its pg_locks with --locks-csv",
                                     release()));
}

Rows Connection::run(const std::string& sql, const std::vector<std::string>& parameters) {
    std::vector<const char*> values;
    for (const std::string& parameter : parameters)
        values.push_back(parameter.c_str());
    PGresult* const result =
        PQexecParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                     values.data(), nullptr, nullptr, 0);
    Rows rows(result);
    const ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK && status != PGRES_EMPTY_QUERY)
        throw error_of(result, connection_.get());
    return rows;
}

Duration Connection::time_trivial_query(QueryMode mode) {
    PGconn* const connection = connection_.get();
    const char* const value = "1";
    const auto check = [&](PGresult* result, ExecStatusType expected) {
        const Rows owner(result);
        if (PQresultStatus(result) != expected) throw error_of(result, connection);
    };
    const std::string sql =
        std::string(mode == QueryMode::simple ? "SELECT 1" : "SELECT $1::int") + own_query_mark;
    const auto send = [&] {
        check(mode == QueryMode::simple
                  ? PQexec(connection, sql.c_str())
                  : PQexecPrepared(connection, "", 1, &value, nullptr, nullptr, 0),
              PGRES_TUPLES_OK);
    };
    // The unnamed statement lasts only until the next one. Its sixth execution settles its plan.
    if (mode != QueryMode::simple) {
        check(PQprepare(connection, "", sql.c_str(), 0, nullptr), PGRES_COMMAND_OK);
        for (int execution = 0; execution < 6; ++execution)
            send();
    }
    const auto start = std::chrono::steady_clock::now();
    send();
    return std::chrono::steady_clock::now() - start;
}

std::string Connection::literal(const std::string& text) {
    const std::unique_ptr<char, void (*)(void*)> quoted(
        PQescapeLiteral(connection_.get(), text.data(), text.size()), PQfreemem);
    if (!quoted) throw InputError("a parameter is not UTF-8");
    return quoted.get();
}

}
