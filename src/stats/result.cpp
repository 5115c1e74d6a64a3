#include "pgcontend/stats/result.hpp"

#include <numeric>

namespace pgcontend {

std::uint32_t Result::clients() const {
    std::uint32_t sum = 0;
    for (const GroupLabel& group : groups)
        sum += group.clients;
    return sum;
}

TransactionCounters Result::all_groups() const {
    TransactionCounters sum;
    for (const TransactionCounters& group : totals.groups)
        sum += group;
    return sum;
}

double Result::tps(const TransactionCounters& counters) const {
    return quotient(counters.commits, to_seconds(totals.measured));
}

double Result::share(const WaitCount& wait) const {
    return quotient(wait.time.count(), totals.kernel.elapsed.count());
}

double Result::hit_ratio() const {
    const BufferCounters& buffers = totals.kernel.buffers;
    return 1 - quotient(buffers.reads, buffers.hits + buffers.reads);
}

std::uint64_t failures(const TransactionCounters& counters) {
    return std::reduce(counters.failures.begin(), counters.failures.end());
}

}
