#pragma once

#include <cstdint>

namespace pgcontend {

struct HeapCounters {
    std::uint64_t blocks = 0;     // Taken from the allocator by memory contexts.
    std::uint64_t pool_hits = 0;  // Those of them that the memory pool had ready.
    std::uint64_t resizes = 0;    // Calls of brk, mmap, munmap and madvise.
    std::uint64_t kept_bytes = 0; // Free, but not given back to Linux. A level, not a sum.

    HeapCounters since(const HeapCounters& before) const {
        return {blocks - before.blocks, pool_hits - before.pool_hits, resizes - before.resizes,
                kept_bytes};
    }

    bool operator==(const HeapCounters&) const = default;
};

struct FileCounters {
    std::uint64_t seeks = 0;
    std::uint64_t opens = 0;
};

}
