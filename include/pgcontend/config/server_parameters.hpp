// What it takes to read a real server's settings, beside the syntax that they share with ours.
#pragma once

#include "pgcontend/config/conf_file.hpp"

namespace pgcontend {

// Whether `key` is a parameter of PostgreSQL, or an extension's dotted one, and no setting of ours.
bool is_unsimulated(std::string_view key);

// Removes the assignments of such keys, which resolve() would refuse. Returns one line that names
// them, or nothing if there were none.
std::optional<std::string> remove_unsimulated(std::vector<Assignment>& assignments);

// The value as PostgreSQL's parse_int takes it, in the key's own unit: "8" for max_connections =
// 010, "2" for lock_timeout = 1500us. Unchanged if the key is no integer parameter of PostgreSQL,
// or if PostgreSQL would refuse the value.
std::string as_postgres_reads(const Assignment& assignment);

}
