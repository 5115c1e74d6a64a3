#pragma once

#include "pgcontend/process/allocator.hpp"

#include <optional>

namespace pgcontend {

// glibc's own malloc, even where another has replaced it for the rest of the process.
//
// What malloc costs depends on the heap's past. Holes absorb requests, and one live chunk at the
// top prevents trimming. A backend inherits the postmaster's past and adds its own, so isolate()
// plugs every hole and starts again from a page boundary at the top.
class GlibcHeap : public Allocator {
public:
    void* allocate(std::size_t bytes) override;
    void release(void* block, std::size_t bytes) override;
    bool isolate(std::size_t hole_bytes) override;
    HeapCounters counters() const override;

protected:
    struct Tuning {
        std::size_t top_pad;
        std::size_t mmap_threshold;
        std::size_t trim_threshold;
    };

    static constexpr std::size_t largest_mmap_threshold = 32 << 20;

    explicit GlibcHeap(const Tuning& initial) : initial_(initial) {}

    const Tuning& tuning() const { return tuning_; }
    void tune(const Tuning& tuning);
    virtual void on_unmap(std::size_t /*bytes*/) {}

private:
    Tuning initial_;
    Tuning tuning_{};
    std::optional<std::size_t> isolated_bytes_; // In use when the heap was last isolated.
    HeapCounters counters_;
};

}
