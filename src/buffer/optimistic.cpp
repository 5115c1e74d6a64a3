// The mapping table is read without its LWLock, so what it yields is only a guess. The buffer
// itself confirms it: a pin that is taken while the buffer is valid stops any eviction that has not
// yet passed its last check, so the tag can then be read and compared.
//
// A hot pin leaves no count for that check to see. So it is allowed only on a buffer marked hot,
// which is never a victim: the clock sweep removes the mark, and only if no backend names the
// buffer.

#include "pgcontend/buffer/optimistic.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::optional<BufferId> OptimisticAccess::try_pin(const HashedPage& page) {
    const BufferId buffer = access_.pool.mapping.guess(page);
    if (buffer >= access_.pool.descriptors.size()) return std::nullopt;

    const bool is_hot = row_ != nullptr && try_pin_hot(buffer);
    if (!is_hot && !access_.pins.pin_if_valid(buffer, row_ != nullptr)) return std::nullopt;
    if (access_.pool.descriptors[buffer].tag.get() == page.tag) [[likely]] {
        const std::uint64_t pins =
            access_.pins.held() + static_cast<unsigned>(std::popcount(used_));
        access_.counters.peak_pins = std::max(access_.counters.peak_pins, pins);
        return buffer;
    }
    if (!try_unpin(buffer)) access_.pins.unpin(buffer);
    return std::nullopt;
}

// Once the clock sweep has aged the buffer, an ordinary pin must count a use.
bool OptimisticAccess::try_pin_hot(BufferId buffer) {
    const auto is_hot = [](BufferState state) {
        return state.has(BufferState::hot) && !state.has(BufferState::locked) &&
               state.usage() == BufferState::max_usage;
    };
    const Atomic<BufferState>& state = access_.pool.descriptors[buffer].state;
    const auto index = static_cast<std::size_t>(std::countr_one(used_));
    if (index == HotPins::per_backend || !is_hot(state.load(relaxed))) return false;

    (*row_)[index].exchange(buffer + 1, sequential);
    if (!is_hot(state.load(sequential))) {
        (*row_)[index].store(0, releasing);
        return false;
    }
    used_ |= static_cast<std::uint16_t>(1U << index);
    return true;
}

// A backend's pins on one buffer are interchangeable, whichever kind each is.
bool OptimisticAccess::try_unpin(BufferId buffer) {
    for (unsigned left = used_; left != 0; left &= left - 1) {
        charge(Work::scan);
        const auto index = static_cast<unsigned>(std::countr_zero(left));
        if ((*row_)[index].peek() != buffer + 1) continue;
        (*row_)[index].store(0, releasing);
        used_ &= static_cast<std::uint16_t>(~(1U << index));
        return true;
    }
    return false;
}

// A sequence lock: the version is odd during a change.
std::optional<Page> OptimisticAccess::try_copy(BufferId buffer) const {
    const Atomic<std::uint32_t>& version = access_.pool.descriptors[buffer].version;
    const std::uint32_t before = version.load(acquiring);
    const Page copy = access_.pool.pages[buffer].racy_get();
    fence(acquiring);
    return before % 2 == 0 && version.load(relaxed) == before ? std::optional(copy) : std::nullopt;
}

void OptimisticAccess::change(BufferId buffer) const {
    Atomic<std::uint32_t>& version = access_.pool.descriptors[buffer].version;
    version.fetch_add(1, relaxed);
    fence(releasing);
    access_.pool.pages[buffer].edit().change();
    version.fetch_add(1, releasing);
}

}
