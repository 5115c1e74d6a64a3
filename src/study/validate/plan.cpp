// Which points are predicted, and from which curve's work.
#include "rows.hpp"

#include "pgcontend/backend/population.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/engine/single_client.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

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
        return std::ranges::count(design_keys, setting.key) != 0 || setting.key == "planned_tps" ||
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
            return std::pair(settings.allocator != "glibc", settings.design != "pg17");
        });
        for (const std::size_t index : members)
            if (index != baseline) curves[index].baseline = baseline;
    }
}

// A cold run of a prepared statement takes its planned_tps from the same curve under `simple`.
void find_planned_rates(std::vector<MeasuredCurve>& curves) {
    const auto identity_but_protocol = [](const MeasuredCurve& curve) {
        Settings settings = curve.settings;
        settings.protocol = {};
        return curve.machine_name + '\n' + identity_of(describe(settings));
    };
    std::map<std::string, double> planned_rates;
    for (const MeasuredCurve& curve : curves)
        if (curve.settings.cold_run > Duration::zero() &&
            curve.settings.protocol == Protocol::simple)
            planned_rates[identity_but_protocol(curve)] = curve.single_client_tps;
    if (planned_rates.empty()) return;
    for (MeasuredCurve& curve : curves)
        if (const auto twin = planned_rates.find(identity_but_protocol(curve));
            twin != planned_rates.end() && curve.settings.protocol == Protocol::prepared)
            curve.settings.planned_tps = twin->second;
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

// Reads the workload files, and finds what the model would otherwise refuse only when it came to
// the curve.
void check_runnable(Validation& validation, const CsvFile& file) {
    WorkloadFiles workloads;
    std::set<std::size_t> used;
    for (std::size_t index = 0; index < validation.curves.size(); ++index) {
        MeasuredCurve& curve = validation.curves[index];
        if (curve.points.empty()) continue;
        used.insert({index, curve.baseline.value_or(index)});
        blaming(file.place(curve.points.back().line), [&] {
            workloads.read_into(curve.settings);
            workloads.read_into(validation.curves[curve.baseline.value_or(index)].settings);
            Settings settings = settings_at(file.name, curve, curve.points.back());
            fit_connections(settings, population_of(settings, load_workload(settings)).backends);
        });
    }
    for (const std::size_t index : used) {
        const MeasuredCurve& curve = validation.curves[index];
        blaming(file.place(curve.line), [&] { one_client_flat_out(curve.settings); });
    }
}

}

Validation plan_validation(const std::string& path, const ValidationOptions& options) {
    const CsvFile file = read_csv(path, {"machine", "clients", "tps"});
    Validation validation;
    validation.file = path;
    validation.options = options;
    validation.curves = read_curves(file, options);
    find_planned_rates(validation.curves);
    if (options.what_if) choose_baselines(validation.curves);

    for (const std::string& filter : options.filters) {
        const std::set<std::size_t> lines = lines_passing(file, filter);
        for (MeasuredCurve& curve : validation.curves)
            std::erase_if(curve.points,
                          [&](const MeasuredPoint& point) { return !lines.contains(point.line); });
    }
    if (const auto doubt = file.doubt()) validation.warnings.push_back(*doubt);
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
