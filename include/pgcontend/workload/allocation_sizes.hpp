// What planning and scanning allocate, in built-in and in captured workloads. docs/workloads.md
// derives the figures.
#pragma once

#include <cstdint>

namespace pgcontend::allocation_sizes {

inline constexpr std::uint32_t scan_state_bytes = 27'352; // BTScanOpaqueData.

// Small allocations, in chunks of one size. The numbers are fitted to the page faults in
// tests/data/transaction-costs.csv.
inline constexpr std::uint32_t chunk_bytes = 256;
inline constexpr std::uint32_t chunks_to_plan_table = 10;
inline constexpr std::uint32_t chunks_to_plan_index = 3;
inline constexpr std::uint32_t chunks_to_plan_join = 12; // For each set of tables.
inline constexpr std::uint32_t chunks_to_start_scan = 24;

// For each column that a join passes on, as pg_backend_memory_contexts shows on PostgreSQL 17.
inline constexpr std::uint32_t plan_bytes_per_joined_column = 290;
inline constexpr std::uint32_t executor_bytes_per_joined_column = 186;

}
