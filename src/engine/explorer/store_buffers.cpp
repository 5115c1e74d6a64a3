#include "store_buffers.hpp"

#include <algorithm>
#include <ranges>

namespace pgcontend::exploring {

void StoreBuffers::add(HappensBefore::Event event, std::span<std::byte> place, std::size_t offset,
                       std::memory_order order) {
    Store& store = buffers_[event.actor].emplace_back(Store{event, place, offset, order, {}});
    std::ranges::copy(place, store.unseen.begin());
}

// A store synchronises with nothing until others can read it.
void StoreBuffers::drain(Actor running) {
    for (const Store& store : buffers_[running])
        order_.atomic(store.event, store.offset, Access::store, store.order);
    buffers_[running].clear();
}

void StoreBuffers::drain_rivals(Actor running, std::size_t offset, std::size_t bytes) {
    const auto overlaps = [&](const Store& store) {
        return store.offset < offset + bytes && offset < store.offset + store.place.size();
    };
    for (Actor rival = 0; rival < most_actors; ++rival) {
        if (rival == running || std::ranges::none_of(buffers_[rival], overlaps)) continue;
        show(rival);
        drain(rival);
    }
}

void StoreBuffers::hide(Actor actor) {
    for (Store& store : std::views::reverse(buffers_[actor]))
        std::ranges::swap_ranges(store.place, store.unseen);
}

void StoreBuffers::show(Actor actor) {
    for (Store& store : buffers_[actor])
        std::ranges::swap_ranges(store.place, store.unseen);
}

}
