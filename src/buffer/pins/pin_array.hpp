#pragma once

#include "pin_table.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

inline const DesignSetting pin_array_size{
    types::integer(1, 1024),
    {.key = "pin_array_size",
     .initial = "8",
     .help = "entries in the array: PostgreSQL's REFCOUNT_ARRAY_ENTRIES."}};

inline constexpr RarePath array_overflow{"pin array overflows"};

// A few counts in an array, and the rest in a hash table. A pin always lands in the array, so that
// hot buffers stay there; an unpin moves nothing. Designs differ in what leaves a full array.
class PinArray : public PinTracker {
public:
    PinArray(const Settings& settings, BufferCounters& counters)
        : array_(pin_array_size.of(settings)), counters_(counters) {}

    bool add(BufferId buffer) override { return ++entry_for(buffer).pins == 1; }
    bool remove(BufferId buffer) final;
    bool has_any() const final;
    std::size_t bytes() const final { return array_.size() * sizeof(PinCount) + overflow_.bytes(); }

protected:
    // Brings the buffer's count into the array.
    PinCount& entry_for(BufferId buffer) {
        if (PinCount* const entry = find(buffer)) return *entry;
        const std::uint32_t pins = overflow_.empty() ? 0 : overflow_.extract(buffer);
        PinCount* const unused = find(PinCount::no_buffer);
        return (unused != nullptr ? *unused : make_room()) = {buffer, pins};
    }

    // Spills from a full array, and returns an entry that is now unused.
    virtual PinCount& make_room() = 0;
    PinCount& spill(PinCount& entry);

    std::vector<PinCount> array_;

private:
    PinCount* find(BufferId buffer) {
        const auto entry = std::find_if(array_.begin(), array_.end(), [buffer](PinCount count) {
            return count.buffer == buffer;
        });
        const auto passed = static_cast<std::size_t>(entry - array_.begin());
        charge(Work::scan, std::min(passed + 1, array_.size()));
        return entry != array_.end() ? &*entry : nullptr;
    }

    PinTable overflow_;
    BufferCounters& counters_;
};

}
