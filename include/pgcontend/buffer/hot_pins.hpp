#pragma once

#include "pgcontend/buffer/descriptor.hpp"
#include "pgcontend/shmem/layout.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Pins that write no shared line, in the manner of hazard pointers. A backend names a hot buffer in
// a line of its own, then reads the descriptor. The clock sweep locks the descriptor, then reads
// every backend's line. Both are sequentially consistent, so one sees the other.
class HotPins {
public:
    static constexpr std::size_t per_backend = cache_line_bytes / sizeof(BufferId);
    using Row = std::array<Atomic<std::uint32_t>, per_backend>; // Buffers plus one.

    // With no backends, it takes no room and pins nothing.
    HotPins(Layout& layout, std::uint32_t backends)
        : rows_(layout.take<Row>("buffer_descriptors", backends)) {}

    Row* row_of(Slot slot) const { return rows_.empty() ? nullptr : &rows_[slot]; }

    // Expects the buffer's header locked.
    bool is_pinned(BufferId buffer) const {
        fence(sequential);
        return std::ranges::any_of(rows_, [buffer](const Row& row) {
            return std::ranges::any_of(
                row, [buffer](const auto& pin) { return pin.load(acquiring) == buffer + 1; });
        });
    }

    // For monitoring, so under no lock.
    template <class Visit>
    void for_each(Visit visit) const {
        for (const Row& row : rows_)
            for (const Atomic<std::uint32_t>& pin : row)
                if (const std::uint32_t stored = pin.peek()) visit(stored - 1);
    }

private:
    std::span<Row> rows_;
};

}
