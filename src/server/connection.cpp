#include "pgcontend/server/connection.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/server/interrupts.hpp"

#include <fmt/core.h>

#include <poll.h>

namespace pgcontend::server {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int poll_ms = 50;
// The server's own timeout gets the first turn, since it needs no second connection.
constexpr Duration head_start = 100ms;
constexpr Duration time_to_obey_cancel = 1s;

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

Connection::Connection(Target target, const char* connect_timeout)
    : target_(std::move(target)), connect_timeout_(connect_timeout) {
    check_syntax(target_.connection);
    connect();
    if (release() < 15)
        throw InputError(fmt::format("the server is PostgreSQL {}, and capture needs 15 or later; "
                                     "import its pg_locks with --locks-csv",
                                     release()));
}

void Connection::connect() {
    const char* const keys[] = {"fallback_application_name", "connect_timeout", "dbname",
                                "client_encoding", nullptr};
    const char* const values[] = {"pgcontend", connect_timeout_, target_.connection.c_str(), "UTF8",
                                  nullptr};
    const auto start = Clock::now();
    connection_.reset(PQconnectdbParams(keys, values, 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) throw error_of(connection_.get());
    // Connecting takes a few round trips, so this is more than any one of them.
    latency_ = std::min<Duration>(Clock::now() - start, 1s);
    // Notices can hold anything that a function cares to print.
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char*) {}, nullptr);
}

void Connection::recover() {
    if (PQtransactionStatus(connection_.get()) != PQTRANS_IDLE) connect();
}

Rows Connection::run(const std::string& sql, const std::vector<std::string>& parameters,
                     const Objection& objection) {
    std::vector<const char*> values;
    for (const std::string& parameter : parameters)
        values.push_back(parameter.c_str());
    return await(PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                                   nullptr, values.data(), nullptr, nullptr, 0),
                 sql, objection);
}

Rows Connection::ask(const std::string& sql, const std::vector<std::string>& parameters) {
    return run(sql + own_query_mark, parameters);
}

void Connection::parse(const std::string& sql, const std::vector<Oid>& parameter_types) {
    await(PQsendPrepare(connection_.get(), "", (sql + own_query_mark).c_str(),
                        static_cast<int>(parameter_types.size()), parameter_types.data()),
          sql);
}

std::vector<Rows> Connection::ask_all(const std::string& sql) {
    PGconn* const connection = connection_.get();
    if (PQsendQuery(connection, sql.c_str()) == 0) throw error_of(connection);
    const auto start = Clock::now();
    std::vector<Rows> results;
    const PGresult* failed = nullptr;
    for (;;) {
        if (PQisBusy(connection) != 0) wait_for_result(start, {});
        PGresult* const result = PQgetResult(connection);
        if (result == nullptr) break;
        results.emplace_back(result);
        if (failed == nullptr && PQresultStatus(result) == PGRES_FATAL_ERROR) failed = result;
    }
    if (failed != nullptr) throw error_of(connection, failed, sql);
    return results;
}

void Connection::wait_for_result(Clock::time_point start, const Objection& objection) {
    while (!receive()) {
        const Duration age = Clock::now() - start;
        std::optional<std::string> reason;
        if (age > target_.statement_timeout + latency_ + head_start)
            reason = "cancelled at the statement timeout of " +
                     format_duration(target_.statement_timeout);
        else if (objection && !interrupt_is_pending())
            reason = objection(age);
        if (!reason && !interrupt_is_pending()) continue;
        cancel();
        check_for_interrupts();
        throw ServerError(reason.value_or(""), "");
    }
}

Rows Connection::await(int sent, std::string_view sql, const Objection& objection) {
    if (sent == 0) throw error_of(connection_.get());
    wait_for_result(Clock::now(), objection);

    PGresult* const result = PQgetResult(connection_.get());
    Rows rows(result);
    while (PGresult* const rest = PQgetResult(connection_.get()))
        PQclear(rest);
    const ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK && status != PGRES_EMPTY_QUERY)
        throw error_of(connection_.get(), result, sql);
    return rows;
}

bool Connection::receive() {
    PGconn* const connection = connection_.get();
    pollfd socket{PQsocket(connection), POLLIN, 0};
    poll(&socket, 1, poll_ms);
    return PQconsumeInput(connection) == 0 || PQisBusy(connection) == 0;
}

// PL/pgSQL can catch a cancellation. It cannot catch the loss of its client, which the sandbox has
// the server look out for.
void Connection::cancel() {
    const std::unique_ptr<PGcancel, void (*)(PGcancel*)> request(PQgetCancel(connection_.get()),
                                                                 PQfreeCancel);
    std::array<char, 256> failure{};
    PQcancel(request.get(), failure.data(), failure.size());
    for (const auto deadline = Clock::now() + time_to_obey_cancel; !receive();)
        if (Clock::now() > deadline) return connection_.reset();
    while (PGresult* const result = PQgetResult(connection_.get()))
        PQclear(result);
}

// Not SELECT 1, which would add to the calls of an application's health check.
std::string Connection::trivial_query(QueryMode mode) {
    return std::string(mode == QueryMode::simple ? "SELECT 1, true" : "SELECT $1::int, true") +
           own_query_mark;
}

Duration Connection::time_trivial_query(QueryMode mode) {
    PGconn* const connection = connection_.get();
    const char* const value = "1";
    const std::string sql = trivial_query(mode);
    const auto send = [&] {
        await(mode == QueryMode::simple
                  ? PQsendQuery(connection, sql.c_str())
                  : PQsendQueryPrepared(connection, "", 1, &value, nullptr, nullptr, 0),
              sql);
    };
    // The unnamed statement lasts only until the next one. Its sixth execution settles its plan.
    if (mode != QueryMode::simple) {
        await(PQsendPrepare(connection, "", sql.c_str(), 0, nullptr), sql);
        for (int execution = 0; execution < 6; ++execution)
            send();
    }
    const auto start = Clock::now();
    send();
    return Clock::now() - start;
}

std::string Connection::literal(const std::string& text) {
    const std::unique_ptr<char, void (*)(void*)> quoted(
        PQescapeLiteral(connection_.get(), text.data(), text.size()), PQfreemem);
    if (!quoted) throw InputError("a parameter is not UTF-8");
    return quoted.get();
}

}
