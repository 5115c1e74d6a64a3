#include "pgcontend/lock/shared_locks.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

SharedLocks::SharedLocks(Layout& layout, const Settings& settings, std::uint32_t backends)
    : table(layout, settings, backends),
      headers(layout.take<FastPathHeader>("backend_slots", settings.max_backends(),
                                          {"the backends' fast-path LWLocks"})),
      strong(layout.take_one<StrongCounters>("fast_path", {"the strong-lock counters"})) {
    if (const auto make = chosen_design<FastPathDesign>(settings).make)
        weak = make(layout, settings, backends);
}

std::vector<LockStatus> SharedLocks::status() const {
    std::vector<LockStatus> rows;
    for (Slot slot = 0; slot < table.backends(); ++slot) {
        // The flag is read as a byte, since a damaged segment may have any value for a bool.
        const auto is_fast =
            snapshot(reinterpret_cast<const std::uint8_t&>(headers[slot].transaction_is_fast));
        const std::uint32_t transaction = headers[slot].transaction.peek();
        if (is_fast != 0 && transaction != 0)
            rows.push_back({LockTag::virtual_transaction(slot, transaction), slot,
                            LockMode::exclusive, true, true});
    }
    if (weak) weak->list(table.backends(), rows);
    table.list(rows);
    return rows;
}

bool SharedLocks::is_idle() const {
    const LockTableFill fill = table.fill();
    return status().empty() && fill.locks == 0 && fill.proclocks == 0 &&
           table.partition_locks().are_idle() &&
           std::ranges::all_of(headers, &LWLock::is_idle, &FastPathHeader::lwlock) &&
           std::ranges::all_of(strong->counts, [](const auto& count) { return count.peek() == 0; });
}

}
