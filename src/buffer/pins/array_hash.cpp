// PostgreSQL since 9.5 (Andres Freund): a few counts in an array, and the rest in a hash table.
// A pin always lands in the array, displacing another if need be, so hot buffers stay there.

#include "designs.hpp"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

class ArrayHashPins final : public PinTracker {
public:
    bool add(BufferId buffer) override {
        if (Entry* const entry = find(buffer)) {
            ++entry->pins;
            return false;
        }
        std::uint32_t pins = 0;
        if (!overflow_.empty()) {
            charge(Work::probe);
            if (const auto node = overflow_.extract(buffer)) pins = node.mapped();
        }
        make_room() = {buffer, pins + 1};
        return pins == 0;
    }

    bool remove(BufferId buffer) override {
        if (Entry* const entry = find(buffer)) {
            if (--entry->pins > 0) return false;
            *entry = {};
            return true;
        }
        charge(Work::probe);
        const auto found = overflow_.find(buffer);
        ensure(found != overflow_.end(), "a buffer was unpinned that is not pinned");
        if (--found->second > 0) return false;
        overflow_.erase(found);
        return true;
    }

    bool has_any() const override {
        charge(Work::scan, array_.size());
        return !overflow_.empty() || std::ranges::any_of(array_, &Entry::pins);
    }

private:
    static constexpr BufferId no_buffer = UINT32_MAX;

    struct Entry {
        BufferId buffer = no_buffer;
        std::uint32_t pins = 0;
    };

    Entry* find(BufferId buffer) {
        auto* const entry = std::ranges::find(array_, buffer, &Entry::buffer);
        charge(Work::scan, static_cast<std::size_t>(entry - array_.begin()) + 1);
        return entry != array_.end() ? entry : nullptr;
    }

    Entry& make_room() {
        if (Entry* const unused = find(no_buffer)) return *unused;
        charge(Work::probe);
        Entry& displaced = array_[clock_++ % array_.size()];
        overflow_.emplace(displaced.buffer, displaced.pins);
        return displaced;
    }

    std::array<Entry, 8> array_;
    std::uint32_t clock_ = 0;
    std::pmr::unsynchronized_pool_resource nodes_;
    std::pmr::unordered_map<BufferId, std::uint32_t> overflow_{&nodes_};
};

}

std::unique_ptr<PinTracker> make_array_hash_pins(const Settings&, BufferCounters&) {
    return std::make_unique<ArrayHashPins>();
}

}
