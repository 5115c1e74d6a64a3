#pragma once

#include "topology.hpp"

#include "pgcontend/platform/random.hpp"
#include "pgcontend/platform/scheduler.hpp"
#include "pgcontend/shmem/anonymous_memory.hpp"

#include <sys/mman.h>

namespace pgcontend {

// Who has each cache line of the segment, and so what an access to it costs. It knows nothing of
// what the lines hold. Caches never run out of room for shared lines.
class Coherence {
public:
    struct Line {
        Ticks free_at;          // When it has served the atomic operations that are queued for it.
        std::uint32_t clusters; // That have a copy.
        std::uint16_t core;     // The last to take it from a writer. Zero: never written.
        bool was_read;          // By another core, since it was written.
        bool is_shared;         // By more than one.
    };

    Coherence(const Topology& topology, std::span<const std::byte> segment, std::uint32_t backends)
        : topology_(topology), segment_(segment), backends_(backends),
          memory_((segment.size() / cache_line_bytes + 1) * sizeof(Line)),
          lines_(reinterpret_cast<Line*>(memory_.memory().data())) {
        prefer_huge_pages(segment);
        prefer_huge_pages(memory_.memory());
    }

    // Null outside the segment.
    Line* line_at(const void* address) const {
        const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) -
                                      reinterpret_cast<std::uintptr_t>(segment_.data());
        return offset < segment_.size() ? &lines_[offset / cache_line_bytes] : nullptr;
    }

    std::size_t offset_of(const void* address) const {
        return static_cast<std::size_t>(static_cast<const std::byte*>(address) - segment_.data());
    }

    static bool can_read(const Line& line, Place place) {
        return line.core == place.core || line.core == 0 ||
               (line.is_shared && (line.clusters & place.cluster) != 0);
    }
    static bool can_write(const Line& line, Place place) {
        return line.core == place.core && !line.is_shared;
    }

    // These return the time that the transfer takes, or zero for a hit.

    // The first reader of a written line takes it over, as processors do with data that migrates,
    // so a load and the update that follows it are one transfer.
    Ticks read(Line& line, Place place) const {
        if (can_read(line, place)) return 0;
        const Ticks latency = topology_.nearest(place, line.clusters);
        line.is_shared |= std::exchange(line.was_read, true);
        if (!line.is_shared) {
            line.core = place.core;
            line.clusters = 0;
        }
        line.clusters |= place.cluster;
        return latency;
    }

    Ticks write(Line& line, Place place) const {
        line.was_read = false;
        if (can_write(line, place)) return 0;
        if (line.core == 0) [[unlikely]] {
            // In a long run, some backend would have written it before.
            const auto index = static_cast<std::uint64_t>(&line - lines_);
            const Place last = topology_.place_of(Random(index).below(backends_));
            line.core = last.core;
            line.clusters = last.cluster;
            if (last.core == place.core) return 0;
        }
        const Ticks latency = topology_.farthest(place, line.clusters);
        line.core = place.core;
        line.clusters = place.cluster;
        line.is_shared = false;
        return latency;
    }

private:
    // The host's TLB misses cost a simulation a fifth of its time. A large area is mostly
    // untouched, and would cost more than that to clear.
    static void prefer_huge_pages(std::span<const std::byte> area) {
        constexpr std::size_t largest = std::size_t{512} << 20;
        if (area.size() <= largest)
            madvise(const_cast<std::byte*>(area.data()), area.size(), MADV_HUGEPAGE);
    }

    const Topology& topology_;
    std::span<const std::byte> segment_;
    std::uint32_t backends_;
    AnonymousMemory memory_;
    Line* lines_;
};

}
