// The built-in workloads: each is a schema, and the plan that PostgreSQL picks for one statement.
// docs/workloads.md has their SQL.
#pragma once

#include "pgcontend/config/words.hpp"
#include "statement.hpp"

namespace pgcontend::builtin {

inline constexpr std::uint32_t int_bytes = 4;

struct Builtin {
    std::string name;
    std::string details;
    std::vector<Step> steps;
    Table ddl_target;
};

// queries.cpp
Builtin select(const Settings& settings, Schema& schema);
Builtin join(const Settings& settings, Schema& schema);
Builtin star(const Settings& settings, Schema& schema);
Builtin index(const Settings& settings, Schema& schema);
Builtin count(const Settings& settings, Schema& schema);

// pins.cpp
Builtin cursors(const Settings& settings, Schema& schema);
Builtin nested(const Settings& settings, Schema& schema);

// writes.cpp: `tpcb` or `simple_update`.
Builtin pgbench_write(const Settings& settings, Schema& schema);

// utility.cpp
Builtin dump(const Settings& settings, Schema& schema);
Builtin drop(const Settings& settings, Schema& schema);
Transaction ddl(const Settings& settings, const Schema& schema, Table table);

// What several of them share.

struct Bank {
    Table accounts;
    Table branches;
};

Bank create_bank(const Settings& settings, Schema& schema);

// choose_custom_plan in the steady state, for a statement with parameters.
bool reuses_plan(const Settings& settings, bool generic_plan_is_cheaper = true);

std::string partitioning(const Settings& settings);
// `size`, and then the settings that all queries have.
std::string query_details(const Settings& settings, std::string size);

}
