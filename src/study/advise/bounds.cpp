#include "bounds.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::advising {
namespace {

const Remedy* twin_in(const std::vector<Remedy>& remedies, const Remedy& remedy) {
    const auto twin = std::ranges::find_if(remedies, [&](const Remedy& other) {
        return std::ranges::is_permutation(other.keys, remedy.keys);
    });
    return twin == remedies.end() ? nullptr : &*twin;
}

bool are_alike(double a, double b) {
    return a <= b * least_gain && b <= a * least_gain;
}

}

void reconcile(Advice& least, const Advice& most) {
    const bool bounds_matter =
        least.limit != most.limit || !are_alike(least.capacity, most.capacity);
    if (bounds_matter && least.limit.front() != Cause::lock_table) {
        least.cannot_predict = fmt::format(
            "The answer turns on how many partitions the statements without parameters really "
            "lock: with one each the model gives {:.0f} tps, and with all {:.0f}. Capture again "
            "with --parameters.",
            least.capacity, most.capacity);
        least.limit = {Cause::unknown};
        least.comparisons.clear();
    }

    std::vector<Remedy> sure;
    for (Remedy& remedy : least.remedies) {
        const Remedy* twin = twin_in(most.remedies, remedy);
        // A cure for failing transactions is needed even at the lower bound.
        if (&remedy == &least.remedies.front() && least.limit.front() == Cause::lock_table) {
            sure.push_back(remedy);
        } else if (twin != nullptr && remedy.gain_range && twin->gain_range) {
            remedy.gain = std::min(remedy.gain, twin->gain);
            remedy.gain_range = {std::min((*remedy.gain_range)[0], (*twin->gain_range)[0]),
                                 std::max((*remedy.gain_range)[1], (*twin->gain_range)[1])};
            remedy.gains_alone.clear();
            sure.push_back(remedy);
        }
    }
    const bool leads_with_cure = least.limit.front() == Cause::lock_table && !sure.empty();
    std::ranges::stable_sort(sure.begin() + (leads_with_cure ? 1 : 0), sure.end(), std::greater{},
                             &Remedy::gain);
    least.remedies = std::move(sure);
    least.range_over += ", and over how much is pruned";
    std::erase_if(least.will_not_help, [&](const Remedy& remedy) {
        return twin_in(most.will_not_help, remedy) == nullptr;
    });

    std::vector<std::string_view> unsure;
    for (const Remedy& remedy : most.remedies)
        if (remedy.keys.size() == 1 && twin_in(least.remedies, remedy) == nullptr)
            unsure.emplace_back(remedy.title);
    if (!unsure.empty())
        least.cautions.push_back(
            fmt::format("only if little is pruned would these help: {}", fmt::join(unsure, "; ")));
    least.cautions.emplace_back("overflow and the two sizes are for statements that prune to one "
                                "partition, and so are the least that they can be");
}

}
