#include "visit.hpp"

#include <fmt/core.h>

#include <cmath>

namespace pgcontend::server {

// Under SQL_ASCII a statement may hold any bytes, and converting them would fail the whole sample.
std::string visit_opening(const Target& target) {
    const auto in_ms = [](Duration time) {
        return std::chrono::ceil<std::chrono::milliseconds>(time).count();
    };
    return fmt::format(R"(
BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY{0};
SELECT {1}, pg_catalog.set_config('search_path', 'pg_catalog', true),
       pg_catalog.set_config('statement_timeout', '{2}', true),
       pg_catalog.set_config('lock_timeout', '{3}', true),
       pg_catalog.set_config('idle_in_transaction_session_timeout', '30s', true),
       pg_catalog.set_config('work_mem', '64MB', true), pg_catalog.set_config('jit', 'off', true),
       pg_catalog.set_config('max_parallel_workers_per_gather', '0', true),
       CASE pg_catalog.getdatabaseencoding() WHEN 'SQL_ASCII'
            THEN pg_catalog.set_config('client_encoding', 'SQL_ASCII', true) END{0};)",
                       own_query_mark, epoch_of("pg_catalog.clock_timestamp()"),
                       in_ms(target.statement_timeout), in_ms(target.lock_timeout));
}

std::string epoch_of(std::string_view timestamp) {
    return fmt::format("pg_catalog.date_part('epoch', {})", timestamp);
}

Duration time_in(const Rows& rows, int row, int column) {
    return std::chrono::microseconds(std::llround(rows.real(row, column) * 1e6));
}

Visit::Visit(Connection& connection) : connection_(connection) {
    connection.recover();
    began_ = time_in(connection.ask_all(visit_opening(connection.target())).back(), 0, 0);
}

Visit::~Visit() {
    try {
        connection_.ask("ROLLBACK");
    } catch (const std::runtime_error&) {
        // The next visit connects anew.
    }
}

}
