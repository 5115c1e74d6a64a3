#include "recorder.hpp"

#include "pgcontend/process/heap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace pgcontend {
namespace {

// Exact, unlike /proc/self/statm. Does not use malloc.
std::int64_t anonymous_pages() {
    std::array<char, 4096> text{};
    const int file = open("/proc/self/smaps_rollup", O_RDONLY | O_CLOEXEC);
    const bool was_read = read(file, text.data(), text.size() - 1) > 0;
    close(file);
    constexpr const char* label = "\nAnonymous:";
    const char* line = std::strstr(text.data(), label);
    if (!was_read || line == nullptr)
        throw std::runtime_error("could not read /proc/self/smaps_rollup");
    return std::strtoll(line + std::strlen(label), nullptr, 10) * 1024 / getpagesize();
}

// An allocator that gives nothing back may still wander into fresh pages for a long while, as
// jemalloc does. That has to end, so those faults are not the steady state's.
void drop_first_touches(TransactionTrace& trace) {
    if (std::ranges::any_of(trace.steps, &MemoryCost::heap_resizes)) return;
    for (MemoryCost& cost : trace.steps)
        cost.page_faults = 0;
}

class Recorder {
public:
    Recorder(const Settings& settings, const Workload& workload)
        : heap_(settings, workload, /*repeatable=*/true) {}

    // The allocator adapts to a transaction within a few rounds, unless it says otherwise.
    void settle(const Transaction& transaction) {
        constexpr int fewest_rounds = 3;
        const std::uint64_t adapted = counters().blocks + heap_.allocator().requests_to_adapt();
        for (int round = 1;; ++round) {
            const HeapCounters before = counters();
            rehearse(transaction);
            const HeapCounters after = counters();
            const HeapCounters taken = after.since(before);
            const bool can_improve = after.blocks < adapted && taken.pool_hits < taken.blocks;
            if (round >= fewest_rounds && !can_improve) return;
        }
    }

    void rehearse(const Transaction& transaction) {
        for (const Step& step : transaction.steps)
            perform(step);
        heap_.end_transaction();
    }

    // The first pass faults in the recorder's own code and stack.
    void record(const Transaction& transaction, TransactionTrace& trace) {
        for (int pass = 0; pass < 2; ++pass) {
            const HeapCounters before = counters();
            resizes_ = before.resizes;
            pages_ = anonymous_pages();
            for (std::size_t i = 0; i < transaction.steps.size(); ++i)
                trace.steps[i] = cost_of(transaction.steps[i]);
            trace.steps.back() = measure(true, [&] { heap_.end_transaction(); });

            const HeapCounters taken = counters().since(before);
            trace.blocks = taken.blocks;
            trace.pool_hits = taken.pool_hits;
            trace.kept_bytes = taken.kept_bytes;
        }
    }

private:
    HeapCounters counters() const { return heap_.allocator().counters(); }

    void perform(const Step& step) {
        if (const auto* allocation = std::get_if<step::Allocate>(&step))
            heap_.allocate(*allocation);
        if (const auto* deletion = std::get_if<step::DeleteContext>(&step))
            heap_.delete_context(*deletion);
    }

    MemoryCost cost_of(const Step& step) {
        if (std::holds_alternative<step::DeleteContext>(step))
            return measure(true, [&] { perform(step); });
        const auto* allocation = std::get_if<step::Allocate>(&step);
        if (allocation == nullptr || allocation->context >= step::Allocate::Context::prepare)
            return {};
        MemoryCost cost = measure(false, [&] { perform(step); });
        cost.allocations = allocation->count;
        cost.bytes_written = bytes_written(*allocation);
        return cost;
    }

    // Skips the slow readings where they cannot have changed: a heap that grows also faults.
    MemoryCost measure(bool frees, const auto& action) {
        MemoryCost cost;
        const std::uint64_t faults_before = page_faults();
        action();
        cost.page_faults = static_cast<std::uint32_t>(page_faults() - faults_before);
        pages_ += cost.page_faults;
        if (!frees && cost.page_faults == 0) return cost;

        cost.heap_resizes = static_cast<std::uint32_t>(counters().resizes - resizes_);
        resizes_ += cost.heap_resizes;
        if (frees && cost.heap_resizes > 0) {
            const std::int64_t left = anonymous_pages();
            cost.pages_released =
                static_cast<std::uint32_t>(std::max<std::int64_t>(pages_ - left, 0));
            pages_ = left;
        }
        return cost;
    }

    Heap heap_;
    std::uint64_t resizes_ = 0;
    std::int64_t pages_ = 0;
};

}

MemoryTrace record_here(const Settings& settings, const Workload& workload) {
    // Whether Linux has a huge page to give is chance.
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);

    MemoryTrace trace;
    for (const Transaction& transaction : workload.transactions)
        trace.transactions.emplace_back().steps.resize(transaction.steps.size() + 1);

    Recorder recorder(settings, workload);
    // A real backend's allocator has met every transaction, so all run before any is traced.
    for (const Transaction& transaction : workload.transactions)
        recorder.rehearse(transaction);
    for (std::size_t i = 0; i < workload.transactions.size(); ++i) {
        recorder.settle(workload.transactions[i]);
        recorder.record(workload.transactions[i], trace.transactions[i]);
        drop_first_touches(trace.transactions[i]);
    }
    return trace;
}

}
