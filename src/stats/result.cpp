#include "pgcontend/stats/result.hpp"

#include <fmt/core.h>

#include <algorithm>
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
    if (prediction) return prediction->tps * quotient(counters.commits, all_groups().commits);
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

std::vector<Gap> slru_gaps(const Result& result) {
    const XactCounters& counted = result.totals.kernel.xact;
    std::vector<Gap> gaps;
    if (counted.overflowed_subxid_caches > 0)
        gaps.push_back({Gap::Kind::unknown,
                        "the look-ups in pg_subtrans (SubtransSLRU) that follow when a transaction "
                        "writes in more than 64 subtransactions"});

    // A MultiXact is read for as long as a member runs, so those made during the longest
    // transaction must fit in the caches, of which these are the smallest defaults. Each use also
    // takes their LWLocks exclusively, for a few microseconds.
    constexpr double cached_multixacts = 8 * 2048;
    constexpr double cached_members = 16 * 1636;
    constexpr double harmless_rate = 20'000;
    const double seconds = quotient(to_seconds(result.totals.kernel.elapsed), result.backends);
    const double longest = std::min(to_seconds(result.all_groups().latency.max()), seconds);
    const double rate = quotient(counted.multixacts, seconds);
    const double member_rate = quotient(counted.multixact_members, seconds);
    if (rate > harmless_rate || rate * longest > cached_multixacts ||
        member_rate * longest > cached_members)
        gaps.push_back({Gap::Kind::unknown,
                        fmt::format("the MultiXact SLRU caches, which could limit {:.0f} new "
                                    "MultiXacts and {:.0f} members a second",
                                    rate, member_rate)});
    return gaps;
}

std::vector<std::string> length_cautions(const Result& result) {
    const auto ended = [](const TransactionCounters& group) {
        return group.commits + failures(group);
    };
    const std::uint64_t total = ended(result.all_groups());
    if (total == 0)
        return {"no transaction ended in the measured time, so there is no tps or latency; run "
                "for longer, or use -t"};

    std::uint32_t working_groups = 0;
    std::uint32_t working_clients = 0;
    for (std::size_t i = 0; i < result.groups.size(); ++i) {
        if (ended(result.totals.groups.at(i)) == 0) continue;
        ++working_groups;
        working_clients += result.groups[i].clients;
    }
    if (result.settings.transactions != 0) {
        if (working_groups == 1) return {};
        return {"with -t, each group's tps is over the time that the slowest took; use -T to "
                "compare them"};
    }
    // The clock may cut off one transaction in each backend, which is 5% of this many.
    constexpr std::uint64_t enough_for_each = 20;
    if (total >= enough_for_each * std::min(working_clients, result.backends)) return {};
    return {fmt::format("few transactions ended in the measured time ({}), so tps is rough; run "
                        "for longer",
                        total)};
}

}
