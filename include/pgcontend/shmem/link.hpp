#pragma once

#include "pgcontend/platform/memory.hpp"

#include <span>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// A pointer within the segment, which every process maps at its own address. It stores the
// distance from itself, plus one so that zero is null.
template <class T>
class Link {
public:
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;

    T* get() const { return decode(distance_.get()); }
    T* racy_get() const { return decode(distance_.racy_get()); }
    void set(const T* target) {
        distance_.set(target == nullptr ? 0 : address(target) - address(this) + 1);
    }

    void prefetch_target() const { prefetch(decode(distance_.peek()), sizeof(T)); }

    // For monitoring, which may find anything here: null unless a whole T lies within `memory`.
    const T* peek(std::span<const std::byte> memory) const {
        const T* const target = decode(distance_.peek());
        const std::uintptr_t offset = address(target) - address(memory.data());
        return offset <= memory.size() - sizeof(T) && offset % alignof(T) == 0 ? target : nullptr;
    }

private:
    static std::uintptr_t address(const void* pointer) {
        return reinterpret_cast<std::uintptr_t>(pointer);
    }
    T* decode(std::uintptr_t distance) const {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the target is not part of this object.
        return distance == 0 ? nullptr : reinterpret_cast<T*>(address(this) + distance - 1);
    }

    Shared<std::uintptr_t> distance_;
};

}
