// What `capture` writes into a workload's names for `advise` to read. Saved files rely on them.
#pragma once

#include <string_view>

namespace pgcontend::capture_marks {

// After a prepared script's name.
inline constexpr std::string_view planned = " (planned)";
inline constexpr std::string_view generic = " (generic)";
inline constexpr std::string_view replanned = " (replanned)";

// After an index's name, as PostgreSQL has it.
inline constexpr std::string_view primary_key = "_pkey";

// In the description, before the scripts concerned.
inline constexpr std::string_view incomplete = "; incomplete: ";
inline constexpr std::string_view upper_bound = "; upper bound: ";

}
