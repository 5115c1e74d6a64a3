#pragma once

#include "pgcontend/config/design.hpp"
#include "pgcontend/process/counters.hpp"

#include <optional>

namespace pgcontend {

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

// An allocator that replaces malloc works only in a process that starts with it in LD_PRELOAD.
struct Preload {
    const DesignSetting<std::string>* library;
    const char* symbol;       // One that shows it to be loaded.
    std::string_view package; // Debian's.
    // NAME=VALUE, for the environment of a process whose allocations must be repeatable.
    std::string_view repeatably{};
};

struct AllocatorDesign {
    static constexpr Family family = families::allocator;

    // `repeatable`: leave nothing to chance, since a trace is being recorded.
    std::unique_ptr<Allocator> (*make)(const Settings&, bool repeatable);
    bool has_pool = false; // It counts HeapCounters::pool_hits.
    std::optional<Preload> preload{};
};

// The library that the chosen allocator needs preloaded, if this process does not have it.
std::optional<std::string> missing_library(const Settings& settings);

[[noreturn]] void refuse_missing_library(const Settings& settings);

}
