// A workload shows only what its own transactions scan. Whether anything else needs an index is for
// the server to say, so a DROP is printed only where it has.

#include "changes.hpp"
#include "statements.hpp"
#include "what_ifs.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::advising {
namespace {

std::string age_of_statistics(const Workload& workload) {
    if (!workload.statistics_age) return "an unknown time";
    const double minutes = to_seconds(*workload.statistics_age) / 60;
    if (minutes < 120) return fmt::format("only {:.1f} minutes", minutes);
    if (minutes < 48 * 60) return fmt::format("only {:.0f} hours", minutes / 60);
    return fmt::format("{:.0f} days", minutes / 60 / 24);
}

}

Change index_change(const Workload& workload) {
    const Catalog& catalog = workload.relations;
    const auto whole = [&](std::uint32_t index) { return catalog.whole_index(catalog[index]).oid; };
    const std::vector<std::uint32_t> unscanned = unscanned_indexes(workload);
    std::set<Oid> candidates;
    for (const std::uint32_t index : unscanned)
        candidates.insert(whole(index));

    Change change = make_change("drop_indexes", "drop unscanned indexes", "a schema change", {});
    Remedy& remedy = change.remedy;
    std::set<Oid> dropped;
    for (const Oid index : candidates) {
        const std::optional<Reversible> drop = drop_index(catalog, catalog.relation(index));
        if (!drop) continue;
        dropped.insert(index);
        std::ranges::copy(drop->statements, std::back_inserter(remedy.statements));
        std::ranges::copy(drop->undo, std::back_inserter(remedy.undo));
    }

    if (candidates.empty()) {
        remedy.reason = "none is locked needlessly";
    } else if (dropped.empty()) {
        dropped = candidates;
        remedy.statements = {unused_indexes_query};
        remedy.steps = {
            fmt::format("the gain is for {} that this workload never scans, but the file "
                        "does not say what else needs them; the query lists those that "
                        "nothing does",
                        counted(candidates.size(), "index", "indexes"))};
        if (workload.statistics_age)
            remedy.cautions = {"the server's statistics cover " + age_of_statistics(workload)};
    } else {
        remedy.cautions = {fmt::format("the server's statistics show no scan of {}, and cover {}",
                                       dropped.size() == 1 ? "it" : "them",
                                       age_of_statistics(workload))};
    }
    remedy.cautions.emplace_back("a rare job may still need one, and standbys count their scans "
                                 "apart, so look on each of those first");
    remedy.settings = {{"drop_indexes", std::ranges::count_if(unscanned, [&](std::uint32_t index) {
                            return dropped.contains(whole(index));
                        })}};
    return adapting(change, [dropped](Workload& changed) { drop_indexes(changed, dropped); });
}

}
