#pragma once

#include <cstdint>

namespace pgcontend {

// A buffer's pin count, usage count and flags, in one word so that a pin is one atomic step.
class BufferState {
public:
    enum Flag : std::uint32_t {
        locked = 1U << 22, // The header's spinlock: nobody else changes the word, or the tag.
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
    constexpr unsigned pins() const { return bits_ & (usage_unit - 1); }
    constexpr BufferState pinned() const { return of(bits_ + 1); }
    constexpr BufferState unpinned() const { return of(bits_ - 1); }

    constexpr unsigned usage() const { return (bits_ / usage_unit) & 0xF; }
    constexpr BufferState used() const {
        return usage() < max_usage ? of(bits_ + usage_unit) : *this;
    }
    constexpr BufferState aged() const { return of(bits_ - usage_unit); }

    // Nothing but the pins and the header lock.
    constexpr BufferState emptied() const { return of(bits_ & (locked | (usage_unit - 1))); }

private:
    static constexpr std::uint32_t usage_unit = 1U << 18;

    static constexpr BufferState of(std::uint32_t bits) {
        return BufferState(static_cast<Flag>(bits));
    }

    std::uint32_t bits_;
};

}
