#include "pgcontend/shmem/partition_latches.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

PartitionLatches::PartitionLatches(Layout& layout, std::string_view name, std::uint32_t partitions,
                                   std::uint32_t backends, WaitEvent event)
    : partitions_(partitions), backends_(backends), event_(event),
      latches_(layout.take<PaddedLWLock>(name, partitions)),
      counters_(layout.take_rows<PartitionCounters>("counters", backends, partitions)) {}

void PartitionLatches::reset_counters(Slot slot) const {
    std::ranges::fill(counters_[slot], PartitionCounters{});
}

std::vector<PartitionCounters> PartitionLatches::totals() const {
    std::vector<PartitionCounters> totals(size());
    for (Slot slot = 0; slot < backends_; ++slot) {
        for (std::uint32_t partition = 0; partition < size(); ++partition) {
            const PartitionCounters counters = snapshot(counters_[slot][partition]);
            totals[partition].acquisitions += counters.acquisitions;
            totals[partition].waits += counters.waits;
        }
    }
    return totals;
}

bool PartitionLatches::are_idle() const {
    return std::ranges::all_of(latches_, &LWLock::is_idle);
}

}
