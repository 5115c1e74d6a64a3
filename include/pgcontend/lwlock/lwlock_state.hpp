#pragma once

#include "pgcontend/lwlock/waiter.hpp"

namespace pgcontend {

// The state of an LWLock. Holders and flags share a word, so that a release learns in one atomic
// step whether it must wake anyone. Invariant: an exclusive holder means no sharers, though a
// protocol may count one that is about to withdraw.
class LWLockState {
public:
    LWLockState() = default;

    static constexpr LWLockState hold(LWLockMode mode) {
        return LWLockState(mode == LWLockMode::shared ? 1 : exclusive_bit);
    }
    static constexpr LWLockState list_locked() { return LWLockState(1U << 29); }
    // Someone has been woken and has not yet retried. PostgreSQL's release-ok flag, inverted.
    static constexpr LWLockState waking() { return LWLockState(1U << 30); }
    static constexpr LWLockState waiters() { return LWLockState(1U << 31); }

    constexpr bool has(LWLockState flag) const { return (bits_ & flag.bits_) != 0; }
    constexpr LWLockState with(LWLockState flag, bool set) const {
        return LWLockState(set ? bits_ | flag.bits_ : bits_ & ~flag.bits_);
    }

    constexpr bool is_held() const { return (bits_ & holders_mask) != 0; }
    // Waiters do not count, so newcomers overtake them.
    constexpr bool admits(LWLockMode mode) const {
        return (bits_ & (mode == LWLockMode::shared ? exclusive_bit : holders_mask)) == 0;
    }
    constexpr LWLockState acquired(LWLockMode mode) const {
        return LWLockState(bits_ + hold(mode).bits_);
    }
    constexpr LWLockState released(LWLockMode mode) const {
        return LWLockState(bits_ - hold(mode).bits_);
    }
    constexpr bool is_idle() const { return !is_held() && !has(waiters()); }
    constexpr bool must_wake() const { return has(waiters()) && !has(waking()) && !is_held(); }

private:
    static constexpr std::uint32_t exclusive_bit = 1U << 18;
    static constexpr std::uint32_t holders_mask = 2 * exclusive_bit - 1;

    explicit constexpr LWLockState(std::uint32_t bits) : bits_(bits) {}

    std::uint32_t bits_;
};

}
