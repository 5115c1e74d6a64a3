// Reading pg_locks, which holds every partition of the lock table while it copies them.
#pragma once

#include "numbering.hpp"
#include "pgcontend/server/connection.hpp"

namespace pgcontend::server {

// Two statements: the locks, and then the server's clock. For the rest of the transaction,
// pg_stat_activity shows the moment after the locks were read.
std::string look_statements();

// From the first one's rows. Locks in databases other than `database` are only counted.
observe::Look read_look(const Rows& rows, Oid database, Numbering& numbering);

}
