#include "pgcontend/lock/lock_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// With ten counts to an array, and masks as wide as an int.
constexpr std::size_t postgres_lock_bytes = 152;
constexpr std::size_t postgres_proclock_bytes = 64;

// What PostgreSQL's other modules ask for and never use.
constexpr std::size_t left_over_bytes = 250'000;

// Matthias van de Meent's layout, which Lock and ProcLock have before they are padded.
bool is_compact(const Settings& settings) {
    return settings.lock_records == LockRecords::compact;
}

std::size_t table_bytes(std::size_t entries, std::size_t entry_bytes) {
    constexpr std::size_t header_and_directory_bytes = 2900;
    return header_and_directory_bytes + std::bit_ceil(entries) * sizeof(void*) +
           entries * (sizeof(Element) + entry_bytes);
}

}

LockTableBudget::LockTableBudget(const Settings& settings)
    : preallocated_locks(settings.nominal_locks()),
      lock_bytes(is_compact(settings) ? sizeof(Lock) : postgres_lock_bytes),
      proclock_bytes(is_compact(settings) ? sizeof(ProcLock) : postgres_proclock_bytes) {
    if (settings.lock_table == LockTableKind::fixed) return;

    const auto both_tables = [&](std::size_t count) {
        return table_bytes(count, lock_bytes) + table_bytes(2 * count, proclock_bytes);
    };
    const std::size_t budget = both_tables(preallocated_locks) * 11 / 10 + left_over_bytes;
    preallocated_locks /= 2;
    spare_bytes = budget - both_tables(preallocated_locks);
    if (settings.lock_table == LockTableKind::growing)
        growth_bytes = std::size_t{settings.lock_table_growth_limit} << 20;
}

}
