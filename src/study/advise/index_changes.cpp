// A workload shows only what its own transactions scan. Whether anything else needs an index is for
// the server to say, so a DROP is printed only where it has.

#include "changes.hpp"
#include "schema.hpp"
#include "statements.hpp"
#include "what_ifs.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <map>

namespace pgcontend::advising {
namespace {

std::string age_of_statistics(const Workload& workload) {
    if (!workload.statistics_age) return "an unknown time";
    const double minutes = to_seconds(*workload.statistics_age) / 60;
    if (minutes < 120) return fmt::format("only {:.0f} minutes", minutes);
    if (minutes < 48 * 60) return fmt::format("only {:.0f} hours", minutes / 60);
    return fmt::format("{:.0f} days", minutes / 60 / 24);
}

Change dropping(const std::set<std::uint32_t>& wholes, std::size_t count) {
    return adapting(make_change("drop_indexes", "drop unscanned indexes", "a schema change",
                                {{"drop_indexes", static_cast<std::int64_t>(count)}}),
                    [wholes](Workload& workload) { drop_indexes(workload, wholes); });
}

}

std::vector<Change> index_changes(const Workload& workload) {
    const Schema schema(workload);
    std::map<std::uint32_t, std::size_t> members; // Of each whole index.
    for (const std::uint32_t index : unscanned_indexes(workload))
        ++members[schema.whole_index(index)];

    std::set<std::uint32_t> vouched, all;
    std::size_t vouched_count = 0, count = 0;
    Reversible ddl;
    for (const auto& [whole, its_members] : members) {
        all.insert(whole);
        count += its_members;
        const std::optional<Reversible> drop = drop_index(workload, whole);
        if (!drop) continue;
        vouched.insert(whole);
        vouched_count += its_members;
        std::ranges::copy(drop->statements, std::back_inserter(ddl.statements));
        std::ranges::copy(drop->undo, std::back_inserter(ddl.undo));
    }

    std::vector<Change> changes;
    const auto add = [&](Change change) {
        Remedy& remedy = changes.emplace_back(std::move(change)).remedy;
        remedy.statements = ddl.statements;
        remedy.undo = ddl.undo;
        if (!vouched.empty())
            remedy.cautions = {fmt::format("the server counted no scan of {} in {}",
                                           vouched.size() == 1 ? "it" : "them",
                                           age_of_statistics(workload))};
        remedy.cautions.emplace_back(
            "a rare job may still need one, and standbys count their scans "
            "apart, so look on each of those first");
        return &remedy;
    };
    if (!vouched.empty()) add(dropping(vouched, vouched_count));
    if (vouched.size() < all.size() || all.empty()) {
        Remedy* remedy = add(dropping(all, count));
        remedy->statements.emplace_back(unused_indexes_query);
        remedy->steps = {fmt::format(
            "the gain is for {} that this workload never scans, but the file does not say whether "
            "the server needs {}; the query lists those that it does not",
            counted(all.size(), "index", "indexes"), vouched.empty() ? "them" : "them all")};
        if (all.empty()) remedy->reason = "none is locked needlessly";
    }
    return changes;
}

}
