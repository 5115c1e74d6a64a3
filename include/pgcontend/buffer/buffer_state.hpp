#pragma once

#include "pgcontend/lwlock/lwlock_state.hpp"

namespace pgcontend {

// A buffer's pin count, usage count and flags, in one word so that a pin is one atomic step. A
// design may keep the content lock in the word's upper half.
class BufferState {
public:
    enum Flag : std::uint64_t {
        locked =
            1U << 22, // The header's spinlock: nobody else pins, or changes the flags or the tag.
        dirty = 1U << 23,
        valid = 1U << 24,  // The page has been read.
        tagged = 1U << 25, // The mapping table leads here.
        io_in_progress = 1U << 26,
        hot = 1U << 27, // It is valid, and backends may have pins on it that are not counted here.
    };
    static constexpr unsigned max_usage = 5;
    static constexpr unsigned max_pins = (1U << 18) - 1;

    BufferState() = default;
    explicit constexpr BufferState(Flag flag) : bits_(flag) {}

    constexpr bool has(Flag flag) const { return (bits_ & flag) != 0; }
    constexpr BufferState with(Flag flag) const { return of(bits_ | flag); }
    constexpr BufferState without(Flag flag) const { return of(bits_ & ~flag); }

    // Backends, not pins: each counts its own further pins privately, unless
    // pin_tracking is `none`.
    constexpr unsigned pins() const { return bits_ & pins_mask; }
    constexpr BufferState pinned() const { return of(bits_ + 1); }
    constexpr BufferState unpinned() const { return of(bits_ - 1); }

    constexpr unsigned usage() const { return (bits_ / usage_unit) & 0xF; }
    constexpr BufferState used() const {
        return usage() < max_usage ? of(bits_ + usage_unit) : *this;
    }
    constexpr BufferState aged() const { return of(bits_ - usage_unit); }

    constexpr bool is_victim() const { return pins() == 0 && usage() == 0 && !has(hot); }

    // Nothing but the pins and the header lock.
    constexpr BufferState emptied() const { return of(bits_ & (locked | pins_mask)); }

    constexpr LWLockState content_lock() const {
        return std::bit_cast<LWLockState>(static_cast<std::uint32_t>(bits_ >> 32));
    }
    constexpr BufferState with(LWLockState lock) const {
        return of(std::uint64_t{std::bit_cast<std::uint32_t>(lock)} << 32 | (bits_ & UINT32_MAX));
    }
    // These flags and this usage count, with the other's pins and content lock.
    constexpr BufferState with_holders_of(BufferState other) const {
        return of((bits_ & ~pins_mask) | other.pins()).with(other.content_lock());
    }

private:
    static constexpr std::uint32_t usage_unit = 1U << 18;
    static constexpr std::uint64_t pins_mask = usage_unit - 1;

    static constexpr BufferState of(std::uint64_t bits) {
        return BufferState(static_cast<Flag>(bits));
    }

    std::uint64_t bits_;
};

}
