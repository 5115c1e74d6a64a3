#include "pgcontend/lock/lock_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// With ten counts to an array, and masks as wide as an int.
constexpr std::size_t postgres_lock_bytes = 152;
constexpr std::size_t postgres_proclock_bytes = 64;

// What CalculateShmemSize adds for allocations too small to estimate.
constexpr std::size_t small_allocations_bytes = 100'000;

// Matthias van de Meent's layout, which Lock and ProcLock have before they are padded.
bool is_compact(const Settings& settings) {
    return settings.lock_records == LockRecords::compact;
}

std::size_t table_bytes(std::size_t entries, std::size_t entry_bytes) {
    constexpr std::size_t header_and_directory_bytes = 2900;
    return header_and_directory_bytes + std::bit_ceil(entries) * sizeof(void*) +
           entries * (sizeof(Element) + entry_bytes);
}

// The predicate lock tables ask for a tenth more than they need, and can never grow into it.
std::size_t predicate_margin_bytes(const Settings& settings) {
    constexpr std::size_t max_pred_locks_per_transaction = 64;
    constexpr std::size_t target_bytes = 32;
    constexpr std::size_t predicate_lock_bytes = 56;
    const std::size_t targets = max_pred_locks_per_transaction *
                                (settings.max_backends() + settings.max_prepared_transactions);
    return (table_bytes(targets, target_bytes) + table_bytes(2 * targets, predicate_lock_bytes)) /
           10;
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
    const std::size_t budget = both_tables(preallocated_locks) * 11 / 10 +
                               predicate_margin_bytes(settings) + small_allocations_bytes;
    preallocated_locks /= 2;
    spare_bytes = budget - both_tables(preallocated_locks);
    if (settings.lock_table == LockTableKind::growing)
        growth_bytes = std::size_t{settings.lock_table_growth_limit} << 20;
}

}
