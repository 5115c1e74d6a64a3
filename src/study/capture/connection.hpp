#pragma once

#include "pgcontend/study/capture.hpp"

#include <libpq-fe.h>

#include <memory>
#include <stdexcept>

namespace pgcontend::capture {

struct ServerError : std::runtime_error {
    ServerError(const std::string& message, std::string code)
        : runtime_error(message), sqlstate(std::move(code)) {}

    std::string sqlstate; // Empty if the connection failed.
};

class Rows {
public:
    explicit Rows(PGresult* result) : result_(result, PQclear) {}

    int size() const { return PQntuples(result_.get()); }
    int columns() const { return PQnfields(result_.get()); }
    std::string name(int column) const { return PQfname(result_.get(), column); }
    // Null reads as empty, zero or false.
    std::string text(int row, int column) const { return PQgetvalue(result_.get(), row, column); }
    std::uint64_t number(int row, int column) const {
        return std::strtoull(PQgetvalue(result_.get(), row, column), nullptr, 10);
    }
    Oid oid(int row, int column) const { return static_cast<Oid>(number(row, column)); }
    bool flag(int row, int column) const { return *PQgetvalue(result_.get(), row, column) == 't'; }

private:
    std::unique_ptr<PGresult, void (*)(PGresult*)> result_;
};

// Marks the capture's own queries, so that a later import of pg_stat_statements can skip them.
// It goes at the end, since PostgreSQL 18 drops a leading comment.
inline constexpr const char* own_query_mark = " /* pgcontend */";

class Connection {
public:
    explicit Connection(const std::string& target);

    // One statement: the extended protocol refuses more, so no COMMIT can ride along.
    // Throws ServerError.
    Rows run(const std::string& sql, const std::vector<std::string>& parameters = {});
    // The same, for a query of the capture's own.
    Rows ask(const std::string& sql, const std::vector<std::string>& parameters = {}) {
        return run(sql + own_query_mark, parameters);
    }

    // The time of SELECT 1, sent as pgbench would in simple or prepared mode.
    Duration time_trivial_query(QueryMode mode);

    std::string literal(const std::string& text);
    int release() const { return PQserverVersion(connection_.get()) / 10000; }

private:
    std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

}
