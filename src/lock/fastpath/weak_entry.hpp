#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend {

// One word of a lock-free fast path: a weak mode, and two masks of 16 neighbouring OIDs. One mask
// has those that are held. The other has those that are kept, which is to say left in place by a
// transaction that has ended. The owner's WeakPhase says which is which.
class WeakEntry {
public:
    static constexpr unsigned oids = 16;

    WeakEntry() = default;
    // Just this relation, held in that phase.
    constexpr WeakEntry(Oid relation, LockMode mode, bool is_odd = false)
        : key_(relation / oids << 2 | number(mode)), even_(is_odd ? 0 : bit_of(relation)),
          odd_(is_odd ? bit_of(relation) : 0) {}

    // Equal for entries that may be merged, and never zero.
    constexpr std::uint32_t key() const { return key_; }
    constexpr Oid first_oid() const { return (key_ >> 2) * oids; }
    constexpr LockMode mode() const { return static_cast<LockMode>(key_ & 3); }
    constexpr std::uint16_t held(bool is_odd) const { return is_odd ? odd_ : even_; }
    constexpr std::uint16_t members() const { return even_ | odd_; }

    // `lock` is a single relation, as the constructor makes it.
    constexpr bool has(WeakEntry lock) const {
        return key_ == lock.key_ && (members() & lock.members()) != 0;
    }
    constexpr bool holds(WeakEntry lock) const {
        return key_ == lock.key_ && ((even_ & lock.even_) | (odd_ & lock.odd_)) != 0;
    }
    constexpr bool keeps(WeakEntry lock) const { return has(lock) && !holds(lock); }
    // From held to kept, or back.
    constexpr WeakEntry toggled(WeakEntry lock) const {
        return of(key_, even_ ^ lock.members(), odd_ ^ lock.members());
    }
    constexpr WeakEntry without(WeakEntry lock) const {
        return of(key_, even_ & ~lock.members(), odd_ & ~lock.members());
    }
    // Of a single relation: the bits that withdraw it, whether held or kept.
    constexpr WeakEntry both_bits() const { return of(0, members(), members()); }

private:
    static constexpr std::uint16_t bit_of(Oid relation) {
        return static_cast<std::uint16_t>(1U << relation % oids);
    }
    static constexpr WeakEntry of(std::uint32_t key, int even, int odd) {
        WeakEntry entry{};
        entry.key_ = key;
        entry.even_ = static_cast<std::uint16_t>(even);
        entry.odd_ = static_cast<std::uint16_t>(odd);
        return entry;
    }

    std::uint32_t key_;
    std::uint16_t even_;
    std::uint16_t odd_;
};

// The bits of a backend's phase word.
struct WeakPhase {
    static constexpr std::uint32_t odd = 1;         // Its entries' odd masks are the held ones.
    static constexpr std::uint32_t transferred = 2; // A held lock may be in the main table.
    static constexpr std::uint32_t visitor = 4;     // The rest counts strong lockers at work here.
};

}
