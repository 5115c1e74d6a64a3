#include "weak_tables.hpp"

#include <xsimd/xsimd.hpp>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// For each lock that max_locks_per_transaction budgets. The main table takes about 400 bytes.
constexpr std::size_t pool_bytes_per_lock = 96;

std::size_t pool_groups(const Settings& settings) {
    const std::size_t locks = settings.nominal_locks();
    return std::min<std::size_t>(locks * pool_bytes_per_lock / sizeof(WeakGroup), UINT32_MAX);
}

}

// A vector load is not atomic as a whole, but each aligned entry is, so it counts as a relaxed load
// of each. A mask that looks like the key is only a false alarm.
bool WeakGroup::may_cover(Oid relation) const {
    using Words = xsimd::batch<std::uint32_t>;
    const Words mode_bits(3);
    const Words wanted = Words(WeakEntry(relation, LockMode::access_share).key()) | mode_bits;

    touch(this, sizeof(*this), Access::load);
    const auto words =
        snapshot(reinterpret_cast<const std::array<std::uint32_t, 2 * size>&>(entries));
    Words::batch_bool_type found(false);
    for (std::size_t first = 0; first < words.size(); first += Words::size)
        found = found | ((Words::load_unaligned(&words[first]) | mode_bits) == wanted);
    return xsimd::any(found);
}

WeakTables::WeakTables(Layout& layout, const Settings& settings, std::uint32_t backends)
    : directories_(layout.take<Directory>("fast_path", backends)),
      first_levels_(layout.take_rows<WeakGroup>("fast_path", backends, groups_in(0))),
      pool_state_(layout.take_one<PoolState>("fast_path")),
      pool_(layout.take<WeakGroup>("fast_path", pool_groups(settings))) {}

bool WeakTables::add_level(Waiter& waiter) const {
    Directory& directory = directories_[waiter.slot()];
    const unsigned level = levels_of(waiter.slot());
    if (level == max_levels) return false;
    {
        const SpinGuard guard(pool_state_->lock, waiter);
        const std::uint32_t used = pool_state_->used.get();
        if (used + groups_in(level) > pool_.size()) return false;
        pool_state_->used.set(used + static_cast<std::uint32_t>(groups_in(level)));
        directory.first[level - 1].set(used);
    }
    directory.added.store(level, sequential);
    return true;
}

void WeakTables::list(std::vector<LockStatus>& rows) const {
    const auto list_groups = [&](Slot owner, std::span<const WeakGroup> groups) {
        const bool is_odd = (phase_of(owner).peek() & WeakPhase::odd) != 0;
        for (const WeakGroup& group : groups) {
            for (const Atomic<WeakEntry>& word : group.entries) {
                const WeakEntry entry = word.peek();
                for (unsigned held = entry.key() % 4 != 0 ? entry.held(is_odd) : 0; held != 0;
                     held &= held - 1)
                    rows.push_back({LockTag::relation(entry.first_oid() +
                                                      static_cast<Oid>(std::countr_zero(held))),
                                    owner, entry.mode(), true, true});
            }
        }
    };
    std::size_t groups_left = pool_.size(); // Damaged directories may all claim the whole pool.
    for (Slot owner = 0; owner < directories_.size(); ++owner) {
        list_groups(owner, first_levels_[owner]);
        const unsigned added = std::min(directories_[owner].added.peek(), max_levels - 1);
        for (unsigned level = 1; level <= added; ++level) {
            const std::size_t first = directories_[owner].first[level - 1].peek();
            if (groups_in(level) > groups_left || first + groups_in(level) > pool_.size()) break;
            groups_left -= groups_in(level);
            list_groups(owner, pool_.subspan(first, groups_in(level)));
        }
    }
}

}
