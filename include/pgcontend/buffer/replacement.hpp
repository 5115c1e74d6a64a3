#pragma once

#include "pgcontend/buffer/page_io.hpp"
#include "pgcontend/buffer/pins.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The parts of one backend's buffer manager, and the steps that replacement designs are made of.
struct BufferAccess {
    BufferAccess(BufferPool& shared, Waiter& own_waiter, const Settings& settings,
                 BufferCounters& own_counters)
        : pool(shared), waiter(own_waiter), counters(own_counters),
          pins(pool, waiter, settings, counters), io(pool, waiter, counters) {}

    struct Pinned {
        BufferId buffer;
        bool is_valid; // If not, it is for PageIo to read.
    };

    // The hit. It pins before it lets go of the partition.
    std::optional<Pinned> look_up(const HashedPage& page) {
        const LatchGuard partition = pool.mapping.hold(waiter, page, LatchMode::shared);
        const std::optional<BufferId> buffer = pool.mapping.find(page);
        if (!buffer) return std::nullopt;
        return Pinned{*buffer, pins.pin(*buffer)};
    }

    struct Victim {
        BufferId buffer;
        std::optional<HashedPage> page; // What it holds.
    };
    // A pinned buffer that was clean a moment ago. Nothing if every buffer is pinned.
    std::optional<Victim> pin_victim();

    // Takes the victim's page out of the pool, under that page's partition. False if another
    // backend has pinned or changed it since it was chosen.
    bool try_evict(const HashedPage& page, BufferId victim);

    // Gives an empty victim its page, under that page's partition.
    void assign(BufferId victim, const PageTag& tag);

    BufferPool& pool;
    Waiter& waiter;
    BufferCounters& counters;
    Pins pins;
    PageIo io;
};

// A replacement design: what a backend does when a page is not in the pool.
class Replacement {
public:
    virtual ~Replacement() = default;

    // A buffer that is mapped to the page, whoever mapped it. Nothing if every buffer is pinned.
    virtual std::optional<BufferAccess::Pinned> allocate(const HashedPage& page) = 0;
};

// The design that the settings name.
std::unique_ptr<Replacement> make_replacement(const Settings& settings, BufferAccess& access);

}
