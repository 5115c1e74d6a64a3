#include "sandbox.hpp"

#include <fmt/core.h>

namespace pgcontend::capture {
namespace {

std::int64_t milliseconds(Duration time) {
    return std::chrono::ceil<std::chrono::milliseconds>(time).count();
}

}

Sandbox::Sandbox(Connection& connection, const Request& request, bool writable)
    : connection_(connection) {
    connection.run(
        fmt::format("BEGIN ISOLATION LEVEL READ COMMITTED, READ {}", writable ? "WRITE" : "ONLY"));
    connection.run(
        fmt::format("SET LOCAL statement_timeout = {}", milliseconds(request.statement_timeout)));
    connection.run(fmt::format("SET LOCAL lock_timeout = {}", milliseconds(request.lock_timeout)));
    connection.run("SET LOCAL idle_in_transaction_session_timeout = '30s'");
    if (connection
            .ask("SELECT 1 FROM pg_catalog.pg_lock_status() "
                 "WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'advisory'")
            .size() > 0) {
        connection.run("ROLLBACK");
        throw std::runtime_error("the pooler gave a session that holds another client's advisory "
                                 "locks; connect to the server directly");
    }
    // Under a savepoint, a read-only transaction cannot be made writable.
    connection.run("SAVEPOINT pgcontend");
}

Sandbox::~Sandbox() {
    try {
        rewind();
        deallocate_all();
        release_advisory_locks();
        connection_.run("ROLLBACK");
    } catch (const ServerError&) {
        // A connection that closes within a transaction ends its session, behind a pooler too.
    }
}

std::string Sandbox::prepare(const std::string& sql) {
    std::string name = fmt::format("pgcontend_{}", prepared_.size());
    connection_.run(fmt::format("PREPARE {} AS {}", name, sql));
    return prepared_.emplace_back(std::move(name));
}

void Sandbox::deallocate_all() {
    for (; !prepared_.empty(); prepared_.pop_back())
        connection_.run("DEALLOCATE " + prepared_.back());
}

}
