#pragma once

#include "pgcontend/buffer/page_io.hpp"
#include "pgcontend/buffer/pins.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The parts of one backend's buffer manager, and the steps that replacement designs are made of.
struct BufferAccess {
    BufferAccess(BufferPool& shared, Waiter& own_waiter, const Settings& settings,
                 BufferCounters& own_counters)
        : pool(shared), waiter(own_waiter), counters(own_counters),
          pins(pool, waiter, settings, counters), io(pool, waiter, settings, counters),
          hand(pool.clock.hand_for(waiter.slot())) {}

    // The hit. It pins before it lets go of the partition.
    Claim look_up(const HashedPage& page) {
        const LWLockGuard partition = pool.mapping.hold(waiter, page, LWLockMode::shared);
        const std::optional<BufferId> buffer = pool.mapping.find(page);
        return buffer ? pin_mapped(*buffer) : Claim{Claim::absent};
    }

    // Pins what the mapping table gave, under that page's partition.
    Claim pin_mapped(BufferId buffer) {
        return buffer != BufferMapping::placeholder ? pins.pin(buffer) : Claim{Claim::reserved};
    }

    struct Victim {
        BufferId buffer = 0;
        std::optional<HashedPage> page{}; // What it held when it was chosen.
        std::optional<Claim> failure{};   // If so, there is no victim.
    };
    // A pinned buffer that was clean a moment ago.
    Victim pin_victim();
    // The same, but emptied under its page's partition, to make room for `successor`.
    Victim evict_for(const HashedPage& successor);

    // False if another backend has pinned or changed a victim since it was chosen. The one pin is
    // the chooser's under any pin tracking: the buffer had none, and is not pinned twice.
    static bool is_still_a_victim(BufferState state) {
        return state.pins() == 1 && !state.has(BufferState::dirty) && !state.has(BufferState::hot);
    }
    // Takes the victim's page out of the pool, under that page's partition, and returns its entry
    // in the mapping table. Null if it is no longer a victim.
    Element* try_evict(const Victim& victim);

    // These two expect the new page's partition held.
    // Maps the page to an empty victim, unless another backend has mapped it first.
    Claim install(const Victim& victim, const HashedPage& page, Element* detached = nullptr);
    // Gives an empty victim its page.
    Claim assign(BufferId victim, const PageTag& tag);

    BufferPool& pool;
    Waiter& waiter;
    BufferCounters& counters;
    Pins pins;
    PageIo io;
    std::unique_ptr<ClockHand> hand;
};

// What a backend does when a page is not in the pool. One object serves all backends, and takes any
// locks of its own from the segment.
class Replacement {
public:
    virtual ~Replacement() = default;

    // A buffer that is mapped to the page, whoever mapped it. May find the page absent or reserved
    // again, after waiting for another backend.
    virtual Claim allocate(BufferAccess& access, const HashedPage& page) const = 0;

    // For a page that was found reserved. It may be absent or reserved again afterwards.
    virtual void await_placeholder(BufferAccess&, const HashedPage&) const {}

    // For checks at rest: none of its locks is held.
    virtual bool is_idle() const { return true; }
};

struct ReplacementDesign {
    static constexpr Family family = families::buffer_replacement;

    std::unique_ptr<Replacement> (*make)(Layout&, const Settings&);
    // A placeholder outlasts its partition's lock, so each backend needs one more mapping entry.
    bool has_placeholders = false;
};

}
