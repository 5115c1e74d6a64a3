#pragma once

#include "pgcontend/config/lock_mode.hpp"

#include <bit>
#include <initializer_list>

namespace pgcontend {

// A set of heavyweight lock modes (LOCKMASK).
class ModeSet {
public:
    constexpr ModeSet() = default;
    constexpr ModeSet(std::initializer_list<LockMode> modes) {
        for (const LockMode mode : modes)
            add(mode);
    }
    // Bit 0 is mode 1.
    static constexpr ModeSet from_bits(std::uint64_t bits) {
        ModeSet set;
        set.bits_ = static_cast<std::uint8_t>(bits);
        return set;
    }
    static constexpr std::uint8_t bit(LockMode mode) {
        return static_cast<std::uint8_t>(1U << (number(mode) - 1));
    }

    constexpr std::uint8_t bits() const { return bits_; }
    constexpr bool empty() const { return bits_ == 0; }
    constexpr bool has(LockMode mode) const { return (bits_ & bit(mode)) != 0; }
    constexpr void add(LockMode mode) { bits_ |= bit(mode); }
    constexpr void remove(LockMode mode) { bits_ &= static_cast<std::uint8_t>(~bit(mode)); }

    constexpr bool conflicts_with(LockMode mode) const {
        // By mode, with AccessShare in the rightmost bit. The table is symmetric.
        constexpr std::array<std::uint8_t, all_lock_modes.size()> conflicts{
            0b1000'0000, 0b1100'0000, 0b1111'0000, 0b1111'1000,
            0b1110'1100, 0b1111'1100, 0b1111'1110, 0b1111'1111,
        };
        return (bits_ & conflicts[number(mode) - 1]) != 0;
    }

    // The modes in ascending order.
    class Iterator {
    public:
        explicit constexpr Iterator(unsigned bits) : bits_(bits) {}
        constexpr LockMode operator*() const {
            return static_cast<LockMode>(std::countr_zero(bits_) + 1);
        }
        constexpr void operator++() { bits_ &= bits_ - 1; }
        constexpr bool operator==(const Iterator&) const = default;

    private:
        unsigned bits_;
    };
    constexpr Iterator begin() const { return Iterator(bits_); }
    static constexpr Iterator end() { return Iterator(0); }

    constexpr bool operator==(const ModeSet&) const = default;

private:
    std::uint8_t bits_ = 0;
};

constexpr bool conflict(LockMode a, LockMode b) {
    return ModeSet{a}.conflicts_with(b);
}

// Weak modes never conflict with each other; strong ones conflict with some weak one.
// ShareUpdateExclusive is neither.
constexpr bool is_weak(LockMode mode) {
    return mode < LockMode::share_update_exclusive;
}
constexpr bool is_strong(LockMode mode) {
    return mode > LockMode::share_update_exclusive;
}

}
