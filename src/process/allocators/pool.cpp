// Tomas Vondra's memory pool: a backend keeps freed blocks by size, and now and then moves its
// budget to the sizes that it has been short of.
#include "pgcontend/process/allocator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace pgcontend {
namespace {

constexpr std::size_t class_count = 14;
constexpr std::size_t smallest_bytes = 1024;
constexpr std::size_t largest_bytes = smallest_bytes << (class_count - 1);
constexpr std::uint64_t requests_between_rebalancings = 25'000;

constexpr std::size_t kilobyte = 1024;

const DesignSetting pool_limit{types::size(kilobyte, 0, 1 << 30),
                               {.key = "memory_pool_limit",
                                .initial = "128MB",
                                .help = "the most free memory that each backend keeps."}};

struct FreeBlock {
    FreeBlock* next;
};

// All amounts are in bytes.
struct SizeClass {
    std::size_t block = 0;
    FreeBlock* free = nullptr;
    std::size_t cached = 0;
    std::size_t cap = 0; // Of `cached`. The caps add up to the limit at most.
    std::size_t in_use = 0;
    // Since the last rebalancing.
    std::size_t peak = 0;
    std::uint64_t misses = 0;

    std::size_t shortfall() const { return peak > cap ? peak - cap : 0; }
    void* pop() {
        cached -= block;
        return std::exchange(free, free->next);
    }
};

class Pool final : public Allocator {
public:
    Pool(const Settings& settings, bool repeatable)
        : limit_(pool_limit.of(settings) * kilobyte),
          source_(design_named<AllocatorDesign>("glibc").make(settings, repeatable)) {
        for (std::size_t i = 0; i < class_count; ++i)
            classes_[i] = {.block = smallest_bytes << i, .cap = limit_ / class_count};
    }

    ~Pool() override {
        for (SizeClass& size : classes_)
            lower_cap(size, 0);
    }

    void* allocate(std::size_t bytes) override {
        if (++requests_ % requests_between_rebalancings == 0) rebalance();
        if (bytes > largest_bytes) return source_->allocate(bytes);
        SizeClass& size = class_of(bytes);
        size.in_use += size.block;
        size.peak = std::max(size.peak, size.in_use);
        if (size.free != nullptr) {
            ++hits_;
            return size.pop();
        }
        ++size.misses;
        return source_->allocate(size.block);
    }

    void release(void* block, std::size_t bytes) override {
        if (bytes > largest_bytes) return source_->release(block, bytes);
        SizeClass& size = class_of(bytes);
        size.in_use -= size.block;
        if (size.cached + size.block > size.cap) return source_->release(block, size.block);
        size.free = new (block) FreeBlock{size.free};
        size.cached += size.block;
    }

    // The source is isolated only once: afterwards the pool's own blocks are what shapes the heap.
    bool isolate(std::size_t hole_bytes) override {
        return !std::exchange(is_isolated_, true) && source_->isolate(hole_bytes);
    }

    std::uint64_t requests_to_adapt() const override { return 3 * requests_between_rebalancings; }

    HeapCounters counters() const override {
        HeapCounters counters = source_->counters();
        counters.blocks = requests_;
        counters.pool_hits = hits_;
        for (const SizeClass& size : classes_)
            counters.kept_bytes += size.cached;
        return counters;
    }

private:
    SizeClass& class_of(std::size_t bytes) {
        return classes_[std::bit_width((bytes - 1) / smallest_bytes)];
    }

    void lower_cap(SizeClass& size, std::size_t cap) {
        size.cap = cap;
        while (size.cached > cap)
            source_->release(size.pop(), size.block);
    }

    void rebalance() {
        std::size_t spare = limit_;
        std::uint64_t misses = 0;
        for (SizeClass& size : classes_) {
            if (size.cap > size.peak) lower_cap(size, (size.cap + size.peak) / 2);
            spare -= size.cap;
            if (size.shortfall() > 0) misses += size.misses;
        }

        const std::size_t bytes_per_miss = misses > 0 ? spare / misses : 0;
        for (SizeClass& size : classes_) {
            const std::size_t grant = std::min(size.shortfall(), size.misses * bytes_per_miss);
            size.cap += grant;
            spare -= grant;
        }

        for (SizeClass& size : classes_) {
            size.cap += spare / class_count;
            size.peak = size.in_use;
            size.misses = 0;
        }
    }

    std::size_t limit_;
    std::unique_ptr<Allocator> source_;
    std::array<SizeClass, class_count> classes_;
    std::uint64_t requests_ = 0;
    std::uint64_t hits_ = 0;
    bool is_isolated_ = false;
};

const Declared<AllocatorDesign> design{{.name = "pool",
                                        .help = "freed blocks, kept by size, and then `glibc`",
                                        .position = 3,
                                        .settings = {&pool_limit}},
                                       {.make = construct<Pool>, .has_pool = true}};

}

}
