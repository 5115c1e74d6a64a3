// glibc's malloc as PostgreSQL gets it.
#include "glibc_heap.hpp"

#include <unistd.h>

namespace pgcontend {
namespace {

class DefaultGlibc final : public GlibcHeap {
public:
    DefaultGlibc() : GlibcHeap({default_bytes, default_bytes, default_bytes}) {}

private:
    static constexpr std::size_t default_bytes = 128 << 10;

    // Only mallopt can undo the thresholds that the postmaster's frees have raised, and it turns
    // their adjustment off for good. So the rule in mallopt(3) is applied here.
    void on_unmap(std::size_t bytes) override {
        constexpr std::size_t header_bytes = 2 * sizeof(std::size_t);
        const auto page = static_cast<std::size_t>(getpagesize());
        const std::size_t mapped = round_up(bytes + header_bytes, page);
        if (mapped > tuning().mmap_threshold && mapped <= largest_mmap_threshold)
            tune({default_bytes, mapped, 2 * mapped});
    }
};

const Declared<AllocatorDesign> design{
    {.name = "glibc", .help = "malloc as PostgreSQL gets it", .position = 1},
    {.make = construct<DefaultGlibc>}};

}

}
