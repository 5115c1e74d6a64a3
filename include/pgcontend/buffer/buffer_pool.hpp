#pragma once

#include "pgcontend/buffer/clock_sweep.hpp"
#include "pgcontend/buffer/mapping.hpp"
#include "pgcontend/buffer/status.hpp"
#include "pgcontend/lwlock/condition_variable.hpp"

#include <memory>

namespace pgcontend::inline PGCONTEND_PLATFORM {

class Replacement;

// All that the buffer manager has in the segment.
struct BufferPool {
    BufferPool(Layout& layout, const Settings& settings, std::uint32_t backends);
    ~BufferPool();

    // As pg_buffercache shows it, but under no lock.
    std::vector<BufferStatus> status() const;
    // For checks at rest: nothing pinned, locked or being read, and the mapping table and the
    // descriptors agree.
    bool is_idle() const;

    BufferState lock_header(BufferId buffer, Waiter& waiter) const {
        return protocol->lock_header(descriptors[buffer], waiter);
    }
    void unlock_header(BufferId buffer, BufferState next) const {
        protocol->unlock_header(descriptors[buffer], next);
    }

    // By buffer.
    std::span<BufferDescriptor> descriptors;
    std::span<ConditionVariable> io_done;
    std::span<Shared<Page>> pages; // Under a pin and the content lock.

    std::unique_ptr<const StateProtocol> protocol;
    BufferMapping mapping;
    HotPins hot_pins;
    ClockSweep clock;
    std::unique_ptr<const Replacement> replacement;
};

}
