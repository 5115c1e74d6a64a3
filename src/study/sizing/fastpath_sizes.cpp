#include "pgcontend/study/fastpath_sizes.hpp"

#include "lock_trial.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/lock/weak_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace pgcontend {
namespace {

using Obstacle = FastPathSizing::Obstacle;

constexpr std::uint32_t lowest_value = 10; // That PostgreSQL accepts.
constexpr std::uint32_t first_size = 16;
constexpr std::uint32_t last_size = 16'384; // The fast path grows no further.

// Only the design's own settings follow, so the main table keeps its size.
Settings at_size(const Settings& settings, std::uint32_t max_locks) {
    Settings sized = settings;
    sized.design_values =
        with(settings, "max_locks_per_transaction", std::to_string(max_locks)).design_values;
    return sized;
}

// The setting is rounded up, so lower values give the same fast path.
std::uint32_t least_equivalent(const Settings& settings, std::uint32_t max_locks) {
    const auto sizes = at_size(settings, max_locks).design_values;
    std::uint32_t low = lowest_value;
    while (low < max_locks) {
        const std::uint32_t middle = (low + max_locks) / 2;
        if (at_size(settings, middle).design_values == sizes)
            max_locks = middle;
        else
            low = middle + 1;
    }
    return low;
}

Oid commonest_gap(const std::vector<Oid>& oids) {
    std::map<Oid, std::size_t> gaps{{1, 0}};
    for (std::size_t i = 1; i < oids.size(); ++i)
        ++gaps[oids[i] - oids[i - 1]];
    return std::ranges::max_element(gaps, {}, [](const auto& gap) { return gap.second; })->first;
}

void explain(FastPathSizing& sizing, const Settings& settings, const LockTrial& largest) {
    const Settings sized = at_size(settings, last_size);
    const std::size_t relations = largest.worst_relations.size();
    if (at_size(settings, first_size).design_values == sized.design_values) {
        sizing.obstacle = Obstacle::fixed_size;
        sizing.explanation = fmt::format(
            "{} fixes the fast path's size, and {} of a transaction's {} relations get a slot",
            settings.is_given("fastpath_groups") ? "fastpath_groups" : "this design",
            largest.worst_slots_used, relations);
        return;
    }
    const FastPathDesign& design = chosen_design<FastPathDesign>(settings);
    ensure(design.slots != nullptr,
           "a fast path that follows max_locks_per_transaction declares .slots");
    const std::size_t slots = design.slots(sized);
    if (relations > slots) {
        sizing.obstacle = Obstacle::too_many_locks;
        sizing.explanation =
            fmt::format("a transaction locks {} relations, and the largest fast path has {} slots",
                        relations, slots);
    } else {
        sizing.obstacle = Obstacle::crowded;
        sizing.explanation = fmt::format(
            "the largest fast path has {} slots, but only {} of a transaction's {} relations get "
            "one: their OIDs, most often {} apart, crowd into some groups and leave room in others",
            slots, largest.worst_slots_used, relations, commonest_gap(largest.worst_relations));
    }
}

}

FastPathSizing size_fast_path(const Settings& settings, const Workload& workload) {
    FastPathSizing sizing;
    const FastPathDesign& design = chosen_design<FastPathDesign>(settings);
    if (design.make == nullptr) {
        sizing.obstacle = Obstacle::no_fast_path;
        sizing.explanation = "there is no fast path with fastpath = " + settings.fastpath;
        return sizing;
    }
    if (design.shares_slots || design.grows) {
        sizing.obstacle = Obstacle::not_sized;
        sizing.explanation =
            design.grows
                ? "this one grows by itself, so max_locks_per_transaction does not size it"
                : "slots that backends share cannot be sized from one backend; compare runs "
                  "instead";
        return sizing;
    }

    const LockCases cases = lock_cases(settings, workload);
    sizing.exhaustive = cases.exhaustive;
    for (const LockScript& script : cases.scripts)
        sizing.transactions += script.cases.size();

    LockTrial trial;
    std::optional<Settings> tried;
    for (std::uint32_t size = first_size; size <= last_size; size *= 2) {
        const Settings sized = at_size(settings, size);
        if (!tried || tried->design_values != sized.design_values)
            trial = try_locks(sized, workload, cases);
        tried = sized;

        FastPathSize& row = sizing.sizes.emplace_back();
        row.max_locks_per_transaction = size;
        row.hits = trial.hits;
        row.overflows = trial.overflows;
        if (trial.rows > 0) row.sampled_ratio = trial.fastpath_rows / trial.rows;
        if (trial.overflows == 0 && !sizing.smallest)
            sizing.smallest = least_equivalent(settings, size);
    }
    if (!sizing.smallest) explain(sizing, settings, trial);
    return sizing;
}

}
