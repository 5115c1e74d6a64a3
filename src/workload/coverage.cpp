#include "pgcontend/workload/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace pgcontend {
namespace {

bool is_counted_in_shares(Gap::Kind kind) {
    return kind == Gap::Kind::left_out || kind == Gap::Kind::unreadable ||
           kind == Gap::Kind::beyond_top;
}

}

bool Coverage::has(Gap::Kind kind) const {
    return std::ranges::count(missing, kind, &Gap::kind) > 0;
}

double Coverage::share() const {
    return std::min(calls.value_or(1), time.value_or(1));
}

bool Coverage::is_in_doubt() const {
    return share() < nearly_all || std::ranges::any_of(missing, [&](const Gap& gap) {
               return !is_counted_in_shares(gap.kind) || !calls || !time;
           });
}

std::string summary(const Coverage& coverage) {
    std::vector<std::string> shares;
    // Rounded down, so that 100% means all.
    const auto percent = [](double share) { return std::floor(100 * share + 1e-9); };
    if (coverage.calls) shares.push_back(fmt::format("{}% of the calls", percent(*coverage.calls)));
    if (coverage.time) shares.push_back(fmt::format("{}% of the time", percent(*coverage.time)));

    std::vector<std::string_view> gaps;
    for (const Gap& gap : coverage.missing)
        gaps.emplace_back(gap.what);
    return fmt::format("Coverage: {}. {}.",
                       shares.empty() ? "an unknown share of the traffic"
                                      : fmt::to_string(fmt::join(shares, " and ")),
                       gaps.empty() ? "Nothing is known to be missing"
                                    : fmt::format("Missing: {}", fmt::join(gaps, "; ")));
}

}
