#pragma once

#include "pgcontend/config/units.hpp"

#include <string>

namespace pgcontend::server {

// A real server, and how long anything that we send may keep it busy.
struct Target {
    std::string connection; // For libpq: a database, a connection string or a URI.
    Duration statement_timeout = std::chrono::seconds(5);
    Duration lock_timeout = std::chrono::milliseconds(200);
};

// Marks our own queries, so that a later import of pg_stat_statements can skip them. It goes at the
// end, since PostgreSQL 18 drops a leading comment.
inline constexpr const char* own_query_mark = " /* pgcontend */";

}
