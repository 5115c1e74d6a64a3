// glibc's malloc with a large top pad and fixed thresholds, as Ronan Dunklau suggested.
#include "designs.hpp"
#include "glibc_heap.hpp"

namespace pgcontend {
namespace {

class TunedGlibc final : public GlibcHeap {
public:
    explicit TunedGlibc(const AllocatorSettings& settings)
        : GlibcHeap({settings.top_pad, settings.mmap_threshold, settings.trim_threshold}) {}
};

}

std::unique_ptr<Allocator> make_tuned_glibc(const AllocatorSettings& settings) {
    return std::make_unique<TunedGlibc>(settings);
}

}
