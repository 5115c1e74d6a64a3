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

// A function that does not get its lock may well return at once, and no run has shown that.
bool sleeps_where_it_tries(const ObservedScript& script) {
    const Execution& typical = typical_sample(script.variants[0]);
    return std::ranges::any_of(
               typical,
               [](const Effect& effect) { return effect.sleeps && effect.tries_advisory_locks; }) ||
           std::ranges::any_of(script.rows.uses, [&](const RowUse& use) {
               return typical[use.command].sleeps && use.progress < 1 &&
                      use.step.action == step::Row::Action::lock &&
                      use.step.wait == WaitPolicy::skip_locked;
           });
}

bool holds_rows_over_a_round_trip(const ObservedScript& script) {
    const Execution& typical = typical_sample(script.variants[0]);
    return std::ranges::any_of(script.rows.uses, [&](const RowUse& use) {
        if (!use.family) return false;
        for (std::size_t at = use.command + 1; at < typical.size() && !typical[at - 1].commits;
             ++at)
            if (typical[at].round_trip) return true;
        return false;
    });
}

bool has_rows_under_two_keys(const ObservedScript& script, const Observations& seen) {
    for (const KeyFamily& own : script.rows.families)
        for (const ObservedScript& other : seen.scripts)
            for (const KeyFamily& family : other.rows.families)
                if (family.table == own.table && own.by_second_key && !family.by_second_key)
                    return true;
    return false;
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
    // That a write was only planned has been said above.
    const auto row_doubt = [](bool RowDoubts::*which) {
        return [=](Script script) {
            return script.rows.doubts.*which && !script.blind && !script.doubts.unrun_writes;
        };
    };
    add(Kind::writes, row_doubt(&RowDoubts::unknown_rows),
        "which rows are locked in {}, where neither a scan nor the plan could tell, so that any "
        "row is taken to be as likely as another");
    add(Kind::writes, row_doubt(&RowDoubts::too_few_runs),
        "how often runs meet on a row, in {} with too few different runs to tell (choose keys with "
        "\\set, or give more rows of --parameters)");
    add(Kind::writes, row_doubt(&RowDoubts::found_nothing),
        "the row locks of a write that matched no row, in {} (capture while it has rows to match)");
    add(Kind::writes, row_doubt(&RowDoubts::too_many_rows),
        "all but the first 1,000 row locks of a statement, in {}");
    add(
        Kind::writes, [&](Script script) { return has_rows_under_two_keys(script, seen); },
        "the waits between {} whose rows are known by another key and those that take the same "
        "rows by the "
        "primary key");
    add(Kind::writes, row_doubt(&RowDoubts::depends_on_commits),
        "the rows of {} whose second run takes other rows than its first (choose keys with \\set)");
    add(Kind::unknown, sleeps_where_it_tries,
        "the time that {} would save when a lock that is only tried is taken, since the replay "
        "goes on "
        "as if it were free");
    add(
        Kind::writes,
        [](Script script) { return script.sets_timeouts && !script.rows.families.empty(); },
        "the failures of {} whose own timeouts would end a wait for a row");
    if (seen.lacks_network_time)
        add(Kind::writes, holds_rows_over_a_round_trip,
            "the time on the network during which rows stay locked, in {} (give --round-trips, on "
            "the "
            "application's host)");
    const auto synchronous = seen.server_settings.find("synchronous_commit");
    if (synchronous != seen.server_settings.end() && synchronous->second != "off")
        add(
            Kind::writes,
            [](Script script) {
                return (script.commits_asynchronously || script.rolls_back) &&
                       !script.rows.uses.empty();
            },
            "the flush that a ROLLBACK or a synchronous_commit of its own spares {}, since the "
            "replay waits for it");
    add(
        Kind::writes,
        [](Script script) {
            return (script.repeatable_read || script.serializable) && !script.rows.families.empty();
        },
        "the serialization failures of writes in {} above READ COMMITTED, which are not simulated");
    if (!seen.counts_accesses)
        gaps.push_back({Kind::no_counts, "all counts of pages and scans (turn track_counts on)"});
    return gaps;
}

}
