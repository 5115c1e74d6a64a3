#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/process/counters.hpp"

#include <memory>

namespace pgcontend {

// The part of Settings that allocators read, in bytes. Plain data, to be sent to another process.
struct AllocatorSettings {
    static AllocatorSettings of(const Settings& settings);

    AllocatorKind kind;
    std::size_t top_pad;
    std::size_t mmap_threshold;
    std::size_t trim_threshold;
    std::size_t pool_limit;
    bool repeatable = false; // Leave nothing to chance, for a trace.
};

// Where memory contexts get their blocks. It tunes the whole process's malloc.
class Allocator {
public:
    virtual ~Allocator() = default;

    // Null if there is no memory.
    virtual void* allocate(std::size_t bytes) = 0;
    virtual void release(void* block, std::size_t bytes) = 0;

    // Shields later blocks from whatever else the process has allocated and freed. Call while the
    // contexts are empty. True if the allocator has started afresh, forgetting what it had learnt.
    // `hole_bytes` is free space to leave below the top of the heap, where that has a meaning.
    virtual bool isolate(std::size_t hole_bytes) = 0;

    // The requests after which it has finished adapting to a steady load.
    virtual std::uint64_t requests_to_adapt() const { return 0; }
    virtual HeapCounters counters() const = 0;
};

std::unique_ptr<Allocator> make_allocator(const AllocatorSettings& settings);

}
