#include "pgcontend/lock/lock_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// With ten counts to an array, and masks as wide as an int.
constexpr std::size_t postgres_lock_bytes = 152;
constexpr std::size_t postgres_proclock_bytes = 64;

// What PostgreSQL's other modules ask for and never use.
constexpr std::size_t left_over_bytes = 250'000;

std::size_t table_bytes(std::size_t entries, std::size_t entry_bytes) {
    constexpr std::size_t header_and_directory_bytes = 2900;
    return header_and_directory_bytes + std::bit_ceil(entries) * sizeof(void*) +
           entries * (sizeof(Element) + entry_bytes);
}

}

LockTableBudget::LockTableBudget(const Settings& settings)
    : locks(std::size_t{settings.max_locks_per_transaction} * settings.max_backends()),
      lock_bytes(postgres_lock_bytes), proclock_bytes(postgres_proclock_bytes) {
    const auto both_tables = [&](std::size_t count) {
        return table_bytes(count, lock_bytes) + table_bytes(2 * count, proclock_bytes);
    };
    spare_bytes = both_tables(locks) * 11 / 10 + left_over_bytes - both_tables(locks / 2);
}

}
