// Which points are predicted, and from which curve's work.
#include "rows.hpp"

#include "pgcontend/backend/population.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/engine/single_client.hpp"
#include "pgcontend/platform/random.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

namespace pgcontend {
namespace {

// The settings that a what-if changes.
constexpr auto design_keys = std::to_array<std::string_view>({
    "design",
    "fastpath",
    "lock_table",
    "lock_records",
    "buffer_replacement",
    "pin_tracking",
    "allocator",
    "malloc_top_pad",
    "malloc_mmap_threshold",
    "malloc_trim_threshold",
    "memory_pool_limit",
});

// Curves that differ only in design and allocator share it.
std::string family_of(const MeasuredCurve& curve, const std::vector<NamedValue>& defaults) {
    std::vector<NamedValue> kept = curve.given;
    std::erase_if(kept, [&](const NamedValue& setting) {
        return std::ranges::count(design_keys, setting.key) != 0 ||
               std::ranges::count(defaults, setting) != 0;
    });
    return curve.machine_name + '\n' + identity_of(kept);
}

void choose_baselines(std::vector<MeasuredCurve>& curves) {
    const std::vector<NamedValue> defaults = describe(Settings{});
    std::map<std::string, std::vector<std::size_t>> families;
    for (std::size_t index = 0; index < curves.size(); ++index)
        if (curves[index].single_client_tps > 0)
            families[family_of(curves[index], defaults)].push_back(index);

    for (const auto& [family, members] : families) {
        const std::size_t baseline = std::ranges::min(members, {}, [&](std::size_t index) {
            const Settings& settings = curves[index].settings;
            return std::pair(settings.allocator != AllocatorKind::glibc,
                             settings.design != Design::pg17);
        });
        for (const std::size_t index : members)
            if (index != baseline) curves[index].baseline = baseline;
    }
}

// The lines of the rows that pass the filter.
std::set<std::size_t> lines_passing(const CsvFile& file, std::string_view filter) {
    const std::size_t equals = filter.find('=');
    if (equals == std::string_view::npos)
        throw InputError(fmt::format("--filter: {} has no \"=\"; write COLUMN=VALUE[,VALUE]",
                                     in_quotes(filter)));
    const std::string name = lower_case(trimmed(filter.substr(0, equals)));
    const auto column = file.find(name);
    if (!column)
        throw InputError(fmt::format("--filter: {} has no column {}; use {}", file.name,
                                     in_quotes(name),
                                     alternatives({file.columns.begin(), file.columns.end()})));

    std::set<std::size_t> lines;
    const auto admit = [&](std::string_view value) {
        const std::string wanted = lower_case(trimmed(value));
        bool found = false;
        for (const CsvRow& row : file.rows) {
            if (lower_case(file.with_decimal_point(row.cells[*column])) != wanted) continue;
            lines.insert(row.line);
            found = true;
        }
        return found;
    };
    const std::string_view values = filter.substr(equals + 1);
    if (admit(values)) return lines; // A machine's own name may hold commas.
    std::vector<std::string> parts;
    boost::split(parts, values, boost::is_any_of(","));
    for (const std::string& value : parts)
        if (!admit(value))
            throw InputError(fmt::format("--filter: no row of {} has {} = {}; spell it as the file "
                                         "does",
                                         file.name, name, in_quotes(value)));
    if (lines.empty()) throw InputError(fmt::format("--filter: give a value for {}", name));
    return lines;
}

void skip_curves_without_one_client(Validation& validation, const CsvFile& file) {
    for (MeasuredCurve& curve : validation.curves) {
        if (curve.single_client_tps > 0 || curve.points.empty()) continue;
        validation.warnings.push_back(file.place(curve.line) +
                                      ": skipped this row's curve, which has no one-client row");
        curve.points.clear();
    }
}

// What the model would otherwise refuse only when it came to the curve.
void check_runnable(const Validation& validation, const CsvFile& file) {
    std::set<std::size_t> used;
    for (std::size_t index = 0; index < validation.curves.size(); ++index) {
        const MeasuredCurve& curve = validation.curves[index];
        if (curve.points.empty()) continue;
        used.insert({index, curve.baseline.value_or(index)});
        blaming(file.place(curve.points.back().line), [&] {
            Settings settings = settings_at(file.name, curve, curve.points.back());
            fit_connections(settings, population_of(settings, load_workload(settings)).backends);
        });
    }
    for (const std::size_t index : used) {
        const MeasuredCurve& curve = validation.curves[index];
        blaming(file.place(curve.line), [&] { one_client_flat_out(curve.settings); });
    }
}

std::size_t scored_points(const MeasuredCurve& curve) {
    return static_cast<std::size_t>(std::ranges::count_if(curve.points, &MeasuredPoint::is_scored));
}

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
            Lots& stratum = strata[{curve.machine_name, curve.workload(), point_class}];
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
            queue.emplace_back(quotient(2 * rank + 1, stratum.size()), stratum[rank].second);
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

Validation plan_validation(const std::string& path, const ValidationOptions& options) {
    const CsvFile file = read_csv(path, {"machine", "clients", "tps"});
    Validation validation;
    validation.file = path;
    validation.options = options;
    validation.curves = read_curves(file, options);
    if (options.what_if) choose_baselines(validation.curves);

    for (const std::string& filter : options.filters) {
        const std::set<std::size_t> lines = lines_passing(file, filter);
        for (MeasuredCurve& curve : validation.curves)
            std::erase_if(curve.points,
                          [&](const MeasuredPoint& point) { return !lines.contains(point.line); });
    }
    skip_curves_without_one_client(validation, file);
    for (const MeasuredCurve& curve : validation.curves)
        validation.scorable_points += scored_points(curve);
    if (validation.scorable_points == 0)
        throw InputError(fmt::format("{}: nothing to score{}; a curve needs a row with one client, "
                                     "and a row with more that differs only in clients and tps",
                                     path, options.filters.empty() ? "" : " passes --filter"));

    if (options.sample != 0) sample_points(validation, options.sample, options.seed);
    check_runnable(validation, file);
    return validation;
}

}
