#include "pgcontend/process/heap.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include <sys/resource.h>

namespace pgcontend {
namespace {

using Context = step::Allocate::Context;
using Written = step::Allocate::Written;

// At each of the two places that a sparse chunk is written.
std::uint32_t patch_bytes(const step::Allocate& step) {
    return std::min(step.bytes / 2, 64U);
}

void take_chunks(MemoryContext& context, const step::Allocate& step) {
    for (std::uint32_t i = 0; i < step.count; ++i) {
        std::byte* chunk = context.allocate(step.bytes);
        if (step.written == Written::all) {
            std::memset(chunk, 0, step.bytes);
        } else {
            std::memset(chunk, 0, patch_bytes(step));
            std::memset(chunk + step.bytes / 2, 0, patch_bytes(step));
        }
    }
}

void for_each_preparation(const Transaction& transaction, const auto& visit) {
    for (const Step& step : transaction.steps)
        if (const auto* allocation = std::get_if<step::Allocate>(&step);
            allocation != nullptr && allocation->context == Context::prepare)
            visit(*allocation);
}

}

Heap::Heap(const Settings& settings, const Workload& workload, bool repeatable)
    : workload_(workload),
      allocator_(chosen_design<AllocatorDesign>(settings).make(settings, repeatable)),
      planner_(*allocator_), executor_(*allocator_) {
    isolate();
}

void Heap::allocate(const step::Allocate& step) {
    if (step.context < Context::prepare) take_chunks(context(step.context), step);
}

void Heap::end_transaction() {
    executor_.reset();
    planner_.reset();
    // The backend's own tables share the heap. They grow mostly in its first transactions.
    constexpr std::uint64_t longest_interval = 1024;
    ++transactions_;
    if (std::has_single_bit(transactions_) || transactions_ % longest_interval == 0) isolate();
}

void Heap::isolate() {
    // A real backend's heap has holes: some from its start, and more among the cache entries that
    // planning left. One stands for them, fitted to tests/data/transaction-costs.csv.
    std::size_t hole_bytes = 60 << 10;
    for (const Transaction& transaction : workload_.transactions)
        for_each_preparation(transaction, [&](const step::Allocate& step) {
            hole_bytes += std::size_t{step.bytes} * step.count / 32;
        });
    constexpr std::size_t largest_hole_bytes = 16 << 20;
    if (!allocator_->isolate(std::min(hole_bytes, largest_hole_bytes))) return;

    for (const Transaction& transaction : workload_.transactions) {
        for_each_preparation(transaction,
                             [&](const step::Allocate& step) { take_chunks(planner_, step); });
        planner_.reset();
    }
}

std::uint64_t bytes_written(const step::Allocate& step) {
    return std::uint64_t{step.count} *
           (step.written == Written::all ? step.bytes : 2 * patch_bytes(step));
}

std::uint64_t page_faults() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<std::uint64_t>(usage.ru_minflt + usage.ru_majflt);
}

}
