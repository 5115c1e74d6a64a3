// A seeded sample of the points, with its share of each machine, workload and class.
#include "rows.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/platform/random.hpp"
#include "pgcontend/stats/result.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

namespace pgcontend {
namespace {

// A number in [0, 1) that depends on nothing else, so that a larger sample holds a smaller one.
double lot(std::uint64_t seed, std::size_t item, std::size_t draw) {
    return Random(Random::mix(seed) + draw, item).fraction();
}

using Lots = std::vector<std::pair<double, std::size_t>>; // Each with a point's line.

// The scored points of each machine, workload and class, in random order. A curve's points come a
// few together, because preparing a curve can cost more than simulating a point.
std::vector<Lots> shuffled_strata(const Validation& validation, std::uint64_t seed) {
    constexpr std::size_t together = 3;
    std::map<std::tuple<std::string, std::string, PointClass>, Lots> strata;
    for (std::size_t index = 0; index < validation.curves.size(); ++index) {
        const MeasuredCurve& curve = validation.curves[index];
        std::map<PointClass, Lots> classes;
        for (const MeasuredPoint& point : curve.points)
            if (point.is_scored())
                classes[point.point_class].emplace_back(
                    lot(seed, index, point.clients + (std::size_t{1} << 32)), point.line);
        for (auto& [point_class, points] : classes) {
            std::ranges::sort(points);
            Lots& stratum =
                strata[{curve.machine_name, workload_name(curve.settings), point_class}];
            for (std::size_t rank = 0; rank < points.size(); ++rank)
                stratum.emplace_back(lot(seed, index, 1 + rank / together), points[rank].second);
        }
    }
    std::vector<Lots> shuffled;
    for (auto& [key, stratum] : strata) {
        std::ranges::stable_sort(stratum, {}, &Lots::value_type::first);
        shuffled.push_back(std::move(stratum));
    }
    return shuffled;
}

}

void sample_points(Validation& validation, std::size_t count, std::uint64_t seed) {
    Lots queue;
    for (const Lots& stratum : shuffled_strata(validation, seed))
        for (std::size_t rank = 0; rank < stratum.size(); ++rank)
            queue.emplace_back(
                quotient(2 * rank + 1, validation.options.is_balanced ? 1 : stratum.size()),
                stratum[rank].second);
    if (count >= queue.size()) return;
    std::ranges::sort(queue);
    std::set<std::size_t> chosen;
    for (const auto& [turn, line] : std::span(queue).first(count))
        chosen.insert(line);

    for (std::size_t index = 0; index < validation.curves.size(); ++index) {
        MeasuredCurve& curve = validation.curves[index];
        const auto is_chosen = [&](const MeasuredPoint& point) {
            return chosen.contains(point.line);
        };
        // So one-client points weigh as much in the sample's what-if as in the whole file's.
        const bool keeps_one_client =
            lot(seed, index, 0) <
            quotient(std::ranges::count_if(curve.points, is_chosen), scored_points(curve));
        std::erase_if(curve.points, [&](const MeasuredPoint& point) {
            return point.is_scored() ? !is_chosen(point) : !keeps_one_client;
        });
    }
}

}
