#pragma once

#include "pgcontend/server/sandbox.hpp"

#include <map>

namespace pgcontend::server {

// A value for each parameter, by its number.
using Sample = std::map<std::string, std::string>;

// A constant has a type that the $1 in its place has lost, so the server may refuse a statement of
// pg_stat_statements. This returns it with casts that the server accepts and that suit `samples`,
// or else as it was. It only has statements parsed, and those that fail show in the server's log.
std::string with_parameter_types(Sandbox& sandbox, const std::string& statement,
                                 const std::vector<Sample>& samples);

}
