#pragma once

#include "pgcontend/server/error.hpp"
#include "pgcontend/server/target.hpp"
#include "pgcontend/sql/client.hpp"
#include "pgcontend/workload/lock_tag.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace pgcontend::server {

using sql::QueryMode;

class Rows {
public:
    explicit Rows(PGresult* result) : result_(result, PQclear) {}

    int size() const { return PQntuples(result_.get()); }
    int columns() const { return PQnfields(result_.get()); }
    std::string name(int column) const { return PQfname(result_.get(), column); }
    // Null reads as empty, zero or false.
    std::string text(int row, int column) const { return PQgetvalue(result_.get(), row, column); }
    bool is_null(int row, int column) const { return PQgetisnull(result_.get(), row, column) != 0; }
    double real(int row, int column) const {
        return std::strtod(PQgetvalue(result_.get(), row, column), nullptr);
    }
    std::uint64_t number(int row, int column) const {
        return std::strtoull(PQgetvalue(result_.get(), row, column), nullptr, 10);
    }
    Oid oid(int row, int column) const { return static_cast<Oid>(number(row, column)); }
    bool flag(int row, int column) const { return *PQgetvalue(result_.get(), row, column) == 't'; }

private:
    std::unique_ptr<PGresult, void (*)(PGresult*)> result_;
};

class Connection {
public:
    // Asked now and then while a statement runs, with its age: why it must be cancelled, if it
    // must.
    using Objection = std::function<std::optional<std::string>(Duration)>;

    // A statement that outlasts the target's timeout is cancelled from here, whatever the server's
    // own statement_timeout has become. So is one that an interrupt finds running.
    explicit Connection(Target target, const char* connect_timeout = nullptr);

    // Connects anew if the session was lost, or is stuck in a transaction.
    void recover();

    // One statement: the extended protocol refuses more, so no COMMIT can ride along.
    // Throws ServerError.
    Rows run(const std::string& sql, const std::vector<std::string>& parameters = {},
             const Objection& objection = {});
    // The same, for a query of our own.
    Rows ask(const std::string& sql, const std::vector<std::string>& parameters = {});
    // Several statements of our own, in one round trip: a result for each.
    std::vector<Rows> ask_all(const std::string& sql);
    // Has a statement analysed, but not planned or run. The server chooses a type that is 0.
    void parse(const std::string& sql, const std::vector<Oid>& parameter_types);

    // A query that costs nothing, for simple mode or, with one parameter, for the others.
    static std::string trivial_query(QueryMode mode);
    // Its time, when sent as pgbench would.
    Duration time_trivial_query(QueryMode mode);

    std::string literal(const std::string& text);
    const Target& target() const { return target_; }
    int release() const { return PQserverVersion(connection_.get()) / 10000; }

private:
    void connect();
    // `sent` is what libpq's PQsend function returned.
    Rows await(int sent, std::string_view sql, const Objection& objection = {});
    void wait_for_result(std::chrono::steady_clock::time_point start, const Objection& objection);
    // Waits a moment for the result. False if it is still to come.
    bool receive();
    void cancel();

    Target target_;
    const char* connect_timeout_; // For libpq, in seconds.
    Duration latency_{};
    std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

}
