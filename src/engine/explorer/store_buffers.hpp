// The one reordering that even x86 makes: a load passes the backend's own earlier stores, which
// wait in its store buffer. It breaks a protocol in which each side writes and then reads what the
// other wrote, unless the write is sequentially consistent or a fence follows it.
//
// The kernel stores straight into the segment. So a buffered store keeps the bytes that it
// replaced, and the two are swapped whenever its backend stops or starts running.
#pragma once

#include "happens_before.hpp"

#include <span>

namespace pgcontend::exploring {

class StoreBuffers {
public:
    explicit StoreBuffers(HappensBefore& order) : order_(order) {}

    // Just before the running backend makes the store, to `place` at `offset` in the segment.
    void add(HappensBefore::Event event, std::span<std::byte> place, std::size_t offset,
             std::memory_order order);
    bool is_empty(Actor actor) const { return buffers_[actor].empty(); }

    // Lets all see the running backend's stores.
    void drain(Actor running);
    // Before the running backend writes a place, since all must see its writes in one order.
    void drain_rivals(Actor running, std::size_t offset, std::size_t bytes);

    // When a backend stops running, and when it goes on.
    void hide(Actor actor);
    void show(Actor actor);

private:
    struct Store {
        HappensBefore::Event event;
        std::span<std::byte> place;
        std::size_t offset;
        std::memory_order order;
        std::array<std::byte, sizeof(std::uint64_t)> unseen; // The value that is not in place.
    };

    HappensBefore& order_;
    std::array<std::vector<Store>, most_actors> buffers_; // Oldest first.
};

}
