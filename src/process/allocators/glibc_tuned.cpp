// glibc's malloc with a large top pad and fixed thresholds, as Ronan Dunklau suggested.
#include "glibc_heap.hpp"

namespace pgcontend {
namespace {

constexpr std::size_t kilobyte = 1024;
constexpr std::int64_t megabyte_in_kb = 1024;

const DesignSetting top_pad{
    types::size(kilobyte, 0, 1024 * megabyte_in_kb),
    {.key = "malloc_top_pad",
     .initial = "64MB",
     .help = "M_TOP_PAD, the extra memory taken when the heap grows, and kept when it shrinks."}};

const DesignSetting mmap_threshold{
    types::size(kilobyte, 0, 32 * megabyte_in_kb),
    {.key = "malloc_mmap_threshold",
     .initial = "1MB",
     .help = "M_MMAP_THRESHOLD. A request this large that the heap cannot satisfy gets its own "
             "mapping."}};

const DesignSetting trim_threshold{
    types::size(kilobyte, 0, 1024 * megabyte_in_kb),
    {.key = "malloc_trim_threshold",
     .initial = "1MB",
     .help = "M_TRIM_THRESHOLD. The heap shrinks when this much is free at its top."}};

class TunedGlibc final : public GlibcHeap {
public:
    TunedGlibc(const Settings& settings, bool /*repeatable*/)
        : GlibcHeap({top_pad.of(settings) * kilobyte, mmap_threshold.of(settings) * kilobyte,
                     trim_threshold.of(settings) * kilobyte}) {}
};

const Declared<AllocatorDesign> design{{.name = "glibc_tuned",
                                        .help = "malloc with a large top pad and fixed thresholds",
                                        .position = 2,
                                        .settings = {&top_pad, &mmap_threshold, &trim_threshold}},
                                       {.make = construct<TunedGlibc>}};

}

}
