#pragma once

#include "pgcontend/buffer/pin_tracker.hpp"

#include <vector>

namespace pgcontend::inline PGCONTEND_PLATFORM {

struct PinCount {
    static constexpr BufferId no_buffer = UINT32_MAX;

    BufferId buffer = no_buffer;
    std::uint32_t pins = 0;
};

// A private hash table of pin counts, with linear probing. It grows, and never shrinks.
class PinTable {
public:
    bool empty() const { return size_ == 0; }
    std::size_t bytes() const { return slots_.size() * sizeof(PinCount); }

    // True if the buffer had no pins.
    bool add(PinCount count);
    // Removes one pin. True if it was the last.
    bool remove(BufferId buffer);
    // Removes all of a buffer's pins, if it has any, and returns their number.
    std::uint32_t extract(BufferId buffer);

private:
    std::size_t home_of(BufferId buffer) const;
    // The buffer's slot, or the free one where it belongs.
    std::size_t find(BufferId buffer) const;
    void erase(std::size_t slot);

    std::vector<PinCount> slots_{128}; // A power of two, at most half full.
    std::size_t size_ = 0;
};

}
