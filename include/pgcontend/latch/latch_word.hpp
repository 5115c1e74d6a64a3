#pragma once

#include "pgcontend/latch/waiter.hpp"

namespace pgcontend {

// The state of an LWLock. Holders and flags share a word, so that a release learns in one atomic
// step whether it must wake anyone. Invariant: an exclusive holder means no sharers.
class LatchWord {
public:
    LatchWord() = default;

    static constexpr LatchWord hold(LatchMode mode) {
        return LatchWord(mode == LatchMode::shared ? 1 : exclusive_bit);
    }
    static constexpr LatchWord list_locked() { return LatchWord(1U << 29); }
    // Someone has been woken and has not yet retried. PostgreSQL's release-ok flag, inverted.
    static constexpr LatchWord waking() { return LatchWord(1U << 30); }
    static constexpr LatchWord waiters() { return LatchWord(1U << 31); }

    constexpr bool has(LatchWord flag) const { return (bits_ & flag.bits_) != 0; }
    constexpr LatchWord with(LatchWord flag, bool set) const {
        return LatchWord(set ? bits_ | flag.bits_ : bits_ & ~flag.bits_);
    }

    constexpr bool is_held() const { return (bits_ & holders_mask) != 0; }
    // Waiters do not count, so newcomers overtake them.
    constexpr bool admits(LatchMode mode) const {
        return (bits_ & (mode == LatchMode::shared ? exclusive_bit : holders_mask)) == 0;
    }
    constexpr LatchWord acquired(LatchMode mode) const {
        return LatchWord(bits_ + hold(mode).bits_);
    }
    constexpr LatchWord released(LatchMode mode) const {
        return LatchWord(bits_ - hold(mode).bits_);
    }
    constexpr bool must_wake() const { return has(waiters()) && !has(waking()) && !is_held(); }

private:
    static constexpr std::uint32_t exclusive_bit = 1U << 18;
    static constexpr std::uint32_t holders_mask = 2 * exclusive_bit - 1;

    explicit constexpr LatchWord(std::uint32_t bits) : bits_(bits) {}

    std::uint32_t bits_;
};

}
