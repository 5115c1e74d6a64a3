#include "gaps.hpp"

#include "pgcontend/config/words.hpp"
#include "steps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::capture {
namespace {

// A transaction has the steps of one sample, which must then stand for the mean of all.
bool varies_widely(const Variant& variant) {
    constexpr double tolerance = 0.1;
    double sum = 0;
    for (const Execution& sample : variant.samples)
        sum += static_cast<double>(count_locks(sample).total);
    const double mean = sum / static_cast<double>(variant.samples.size());
    const auto typical = static_cast<double>(count_locks(typical_sample(variant)).total);
    return variant.share > 0 && std::abs(mean - typical) > std::max(tolerance * mean, 1.0);
}

}

std::vector<Gap> gaps_in(const Observations& seen) {
    using Kind = Gap::Kind;
    using Script = const ObservedScript&;
    std::vector<Gap> gaps;
    const auto add = [&](Kind kind, const auto& applies, fmt::format_string<std::string> what) {
        const auto count = std::ranges::count_if(seen.scripts, [&](Script script) {
            return script.weight > 0 && std::invoke(applies, script);
        });
        if (count > 0)
            gaps.push_back({kind, fmt::format(what, counted(static_cast<std::uint64_t>(count),
                                                            "transaction", "transactions"))});
    };
    using server::Doubts;
    const auto doubt = [](bool Doubts::*which) {
        return [=](Script script) { return script.doubts.*which; };
    };
    add(Kind::only_planned, &ObservedScript::blind,
        "the pages, and any locks of functions and triggers, in {} only planned for want of values "
        "(give --parameters)");
    add(Kind::only_planned, doubt(&Doubts::unrun_writes),
        "the locks, pages and time of writes that were only planned, in {} (give --allow-writes)");
    add(Kind::upper_bound, doubt(&Doubts::upper_bound),
        "the real lock counts of {}, which pruning or a reused plan may lower (give --parameters "
        "and -M)");
    add(Kind::parallel_workers, doubt(&Doubts::parallel),
        "the locks, pages and CPU time of parallel workers, in {} (only plans without workers can "
        "be replayed)");
    add(Kind::unknown, &ObservedScript::serializable,
        "the predicate locks of {} at the serializable level, which are not simulated");
    add(
        Kind::unknown,
        [](Script script) { return std::ranges::any_of(script.variants, varies_widely); },
        "all but the commonest count of locks, in {} whose runs differ widely (give a script for "
        "each case)");
    add(Kind::unknown, doubt(&Doubts::makes_relations),
        "each client's own copy of the relations made in {}, so that clients queue for one (give a "
        "script that uses lasting tables)");
    add(Kind::unknown, doubt(&Doubts::inferred_locks),
        "the exact locks in {} that cannot run without an earlier commit, where some were "
        "inferred");
    add(Kind::unknown, &ObservedScript::lacks_paths,
        "the branches of {} that were too rare to measure, or that other clients or data would "
        "take "
        "(give a script for each case)");
    add(Kind::unknown, &ObservedScript::has_short_list,
        "all but one value of a list, in {} (give a script with the whole list)");
    if (!seen.counts_accesses)
        gaps.push_back({Kind::no_counts, "all counts of pages and scans (turn track_counts on)"});
    return gaps;
}

}
