#include "measurements.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "published.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend::report {
namespace {

// Leaves out how the runs were timed, and how the server was sized.
std::string experiment_of(const Series& series) {
    return identity_of(
               lower_case(series.machine),
               without(series.settings,
                       {"time", "transactions", "warmup", "placements", "first_oid",
                        "work_per_transaction", "single_client_tps", "cold_run", "planned_tps",
                        "planned_work", "profile", "draw_unknowns", "huge_pages", "scale",
                        "shared_buffers", "max_connections", "max_files_per_process",
                        "max_locks_per_transaction", "fastpath_groups"})) +
           // In PostgreSQL 18 max_locks_per_transaction is part of the design.
           setting_text(series.settings, "fastpath_groups");
}

std::vector<std::string> differences(const Series& real, const Series& ours) {
    std::vector<std::string> found;
    for (const char* key :
         {"scale", "shared_buffers", "max_files_per_process", "max_locks_per_transaction"})
        if (const std::string value = setting_text(real.settings, key);
            value != setting_text(ours.settings, key))
            found.push_back(fmt::format("{} = {}", key, value));
    return found;
}

// The gap to a query that costs twice as much, or half, would be taken for the model's error.
bool is_another_query(const Settings& ours, double real_single_client_tps) {
    return to_seconds(ours.work_per_transaction) * real_single_client_tps > 2 ||
           ours.single_client_tps > 2 * real_single_client_tps;
}

// As data/README.md gives it.
std::string credit_for(const std::string& machine) {
    if (machine.starts_with("epyc-96c")) return "Tomas Vondra (pgsql-hackers, 2024)";
    if (machine.starts_with("xeon-36c")) return "Yura Sokolov (pgsql-hackers, 2022)";
    return "pgsql-hackers";
}

}

std::vector<Series> measured_series(const std::vector<MeasuredCurve>& curves,
                                    const std::string& file) {
    std::vector<Series> all;
    for (const MeasuredCurve& curve : curves) {
        Measurements measured{file.empty() ? credit_for(curve.machine_name) : file, file};
        for (const MeasuredPoint& point : curve.points)
            measured.points.push_back({static_cast<double>(point.clients), point.tps});
        all.push_back({.machine = curve.machine_name,
                       .settings = without(curve.settings, {"clients", "seed", "placements"}),
                       .description = "",
                       .measured = std::move(measured)});
    }
    return all;
}

RealCurves::RealCurves() {
    const std::string name = "published.csv";
    add(measured_series(read_curves(parse_csv(split_lines(published_csv, name), name, {"tps"}), {}),
                        ""));
}

void RealCurves::add(std::vector<Series> curves) {
    for (Series& series : curves) {
        by_experiment_.emplace(experiment_of(series), curves_.size());
        curves_.push_back({std::move(series)});
    }
}

std::string RealCurves::match(Series& series) {
    const auto [first, last] = by_experiment_.equal_range(experiment_of(series));
    const auto best = std::min_element(first, last, [&](const auto& a, const auto& b) {
        const auto rank = [&](const Series& real) {
            return std::pair(real.measured->file.empty(), differences(real, series).size());
        };
        return rank(curves_[a.second].series) < rank(curves_[b.second].series);
    });
    if (best == last) return "";

    Curve& curve = curves_[best->second];
    const Measurements& measured = *curve.series.measured;
    const Point& fewest = measured.points.front();
    if (!series.has_work.value_or(false) ||
        (fewest.x == 1 && is_another_query(series.settings, fewest.y))) {
        return fewest.x != 1 ? ""
                             : fmt::format("there are measurements of PostgreSQL for this curve; "
                                           "to compare with them, set single_client_tps={}",
                                           fewest.y);
    }
    curve.matched = true;
    series.measured = measured;
    const std::vector<std::string> unlike = differences(curve.series, series);
    return unlike.empty() ? ""
                          : fmt::format("unlike the model, the measured server had {}",
                                        fmt::join(unlike, ", "));
}

std::vector<Series> RealCurves::unmatched() const {
    std::vector<Series> left;
    for (const Curve& curve : curves_)
        if (!curve.matched && !curve.series.measured->file.empty()) left.push_back(curve.series);
    return left;
}

}
