// The workload file, which docs/workload-file.md describes. All three functions throw InputError.
#pragma once

#include "pgcontend/workload/workload.hpp"

#include <string>
#include <string_view>

namespace pgcontend {

Workload read_workload(const std::string& path);

// The same for text in memory, which errors call `name`.
Workload parse_workload(std::string_view text, std::string_view name);

// Text that parses to an equal workload. Refuses one that the reader would: names must be unique,
// and every parent must be among the relations.
std::string write_workload(const Workload& workload);

}
