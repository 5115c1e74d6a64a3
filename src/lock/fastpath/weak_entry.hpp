#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/workload/lock_tag.hpp"

namespace pgcontend {

// One word of a lock-free fast path: a weak mode, and which of 16 neighbouring OIDs are held in it.
// Each may instead be kept, which is to say left in place by a transaction that has ended.
class WeakEntry {
public:
    static constexpr unsigned oids = 16;

    WeakEntry() = default;
    // Just this relation, held.
    constexpr WeakEntry(Oid relation, LockMode mode)
        : key_(relation / oids << 2 | number(mode)),
          held_(static_cast<std::uint16_t>(1U << relation % oids)), kept_(0) {}

    // Equal for entries that may be merged, and never zero.
    constexpr std::uint32_t key() const { return key_; }
    constexpr Oid first_oid() const { return (key_ >> 2) * oids; }
    constexpr LockMode mode() const { return static_cast<LockMode>(key_ & 3); }
    constexpr std::uint16_t held() const { return held_; }

    // `lock` is a single relation, as the constructor makes it.
    constexpr bool holds(WeakEntry lock) const {
        return key_ == lock.key_ && (held_ & lock.held_) != 0;
    }
    constexpr bool keeps(WeakEntry lock) const {
        return key_ == lock.key_ && (kept_ & lock.held_) != 0;
    }
    // From held to kept, or back.
    constexpr WeakEntry toggled(WeakEntry lock) const {
        return of(key_, held_ ^ lock.held_, kept_ ^ lock.held_);
    }
    constexpr WeakEntry without(WeakEntry lock) const {
        return of(key_, held_ & ~lock.held_, kept_ & ~lock.held_);
    }
    // Of a single relation: the bits that withdraw it, whether held or kept.
    constexpr WeakEntry both_bits() const { return of(0, held_, held_); }

private:
    static constexpr WeakEntry of(std::uint32_t key, int held, int kept) {
        WeakEntry entry{};
        entry.key_ = key;
        entry.held_ = static_cast<std::uint16_t>(held);
        entry.kept_ = static_cast<std::uint16_t>(kept);
        return entry;
    }

    std::uint32_t key_;
    std::uint16_t held_;
    std::uint16_t kept_;
};

}
