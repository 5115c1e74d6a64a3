#include "glibc_heap.hpp"

#include <bit>
#include <stdexcept>

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <unistd.h>

namespace pgcontend {
namespace {

// No context asks for less, so smaller holes do not matter.
constexpr std::size_t smallest_block_bytes = 8 << 10;

template <class Function>
Function* from_glibc(const char* name) {
    void* function = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name);
    if (function == nullptr) throw std::runtime_error(std::string("glibc has no ") + name);
    return reinterpret_cast<Function*>(function);
}

struct Glibc {
    void* (*malloc)(std::size_t) = from_glibc<void*(std::size_t)>("malloc");
    void (*free)(void*) = from_glibc<void(void*)>("free");
    int (*mallopt)(int, int) = from_glibc<int(int, int)>("mallopt");
    int (*trim)(std::size_t) = from_glibc<int(std::size_t)>("malloc_trim");
    struct mallinfo2 (*info)() = from_glibc<struct mallinfo2()>("mallinfo2");
};

const Glibc& glibc() {
    static const Glibc functions;
    return functions;
}

std::uintptr_t address(const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

// Reading the break makes no system call: glibc remembers it.
std::uintptr_t program_break() {
    return address(sbrk(0));
}

std::uintptr_t top_of_used_heap() {
    return program_break() - glibc().info().keepcost;
}

// Linux places mappings above the heap.
bool is_mapped(const void* block) {
    return address(block) > program_break();
}

// The plugs are never freed. Their pages have gone back to Linux, so they cost only addresses.
void plug_holes() {
    glibc().trim(0);
    const std::uintptr_t top = top_of_used_heap();
    for (std::size_t bytes = std::bit_floor(glibc().info().fordblks);
         bytes >= smallest_block_bytes;) {
        void* plug = glibc().malloc(bytes);
        if (plug != nullptr && address(plug) < top) continue;
        glibc().free(plug);
        bytes /= 2;
    }
}

void lay_out_fresh_top(std::size_t hole_bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    glibc().malloc(smallest_block_bytes); // Creates the heap, if nothing has yet.
    glibc().malloc(smallest_block_bytes + page - top_of_used_heap() % page);
    void* hole = glibc().malloc(hole_bytes);
    glibc().malloc(smallest_block_bytes); // Parts the hole from the top.
    glibc().free(hole);
    glibc().trim(0);
}

}

void* GlibcHeap::allocate(std::size_t bytes) {
    const std::uintptr_t before = program_break();
    void* block = glibc().malloc(bytes);
    ++counters_.blocks;
    if (program_break() != before || is_mapped(block)) ++counters_.resizes;
    return block;
}

void GlibcHeap::release(void* block, std::size_t bytes) {
    const std::uintptr_t before = program_break();
    const bool was_mapped = is_mapped(block);
    glibc().free(block);
    if (program_break() != before || was_mapped) ++counters_.resizes;
    if (was_mapped) on_unmap(bytes);
}

bool GlibcHeap::isolate(std::size_t hole_bytes) {
    if (isolated_bytes_ == glibc().info().uordblks) return false;
    tune({0, largest_mmap_threshold, 0});
    plug_holes();
    lay_out_fresh_top(hole_bytes);
    tune(initial_);
    isolated_bytes_ = glibc().info().uordblks;
    return true;
}

HeapCounters GlibcHeap::counters() const {
    HeapCounters counters = counters_;
    counters.kept_bytes = glibc().info().keepcost;
    return counters;
}

void GlibcHeap::tune(const Tuning& tuning) {
    tuning_ = tuning;
    glibc().mallopt(M_PERTURB, 0); // MALLOC_PERTURB_ would have malloc write every page.
    glibc().mallopt(M_TOP_PAD, static_cast<int>(tuning.top_pad));
    glibc().mallopt(M_MMAP_THRESHOLD, static_cast<int>(tuning.mmap_threshold));
    glibc().mallopt(M_TRIM_THRESHOLD, static_cast<int>(tuning.trim_threshold));
}

}
