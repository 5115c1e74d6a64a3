// Changes to a workload's row steps. Those that take a table, by its OID, leave a transaction as it
// is wherever the change could not be made to a real one.
#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend::advising {

inline constexpr std::uint32_t counter_shards = 16;

void update_last(Workload& workload, Oid table);
// Halves the time from a transaction's first lock on one of the table's rows to its commit.
void shorten_hold(Workload& workload, Oid table);
void spread_counters(Workload& workload, Oid table);
void lock_no_key(Workload& workload, Oid table);
void skip_locked(Workload& workload, Oid table);
// Every transaction takes its rows table by table, and in the order of their keys.
void order_rows(Workload& workload);

// No remedy: it shows what the waits for the table's rows cost, or for any rows if that is zero.
void free_rows(Workload& workload, Oid table);

}
