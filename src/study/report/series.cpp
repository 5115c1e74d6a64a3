#include "series.hpp"

#include "pgcontend/config/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

namespace pgcontend::report {
namespace {

// These say how a run was timed, and would only clutter a label that tells the series apart anyway.
bool is_incidental(std::string_view key) {
    constexpr std::array keys{"time",       "transactions",         "warmup",
                              "placements", "work_per_transaction", "single_client_tps"};
    return std::ranges::find(keys, key) != keys.end();
}

// Left unset, these two are up to the workload file and the model, whatever their values say.
std::string value_of(const Settings& settings, const std::string& key) {
    return (key == "rate" || key == "first_oid") && !settings.is_given(key)
               ? "unset"
               : setting_text(settings, key);
}

template <class Part>
bool differ(std::span<const Series> group, const Part& part) {
    return std::ranges::any_of(group, [&](const Series& series) {
        return std::invoke(part, series) != std::invoke(part, group.front());
    });
}

// Those that were given somewhere and are not the same everywhere. The design leads.
std::vector<std::string> telling_keys(std::span<const Series> group) {
    std::vector<std::string> keys;
    for (const NamedValue& setting : describe(Settings{})) {
        const std::string& key = setting.key;
        if (std::ranges::any_of(
                group, [&](const Series& series) { return series.settings.is_given(key); }) &&
            differ(group, [&](const Series& series) { return value_of(series.settings, key); }))
            keys.insert(key == "design" ? keys.begin() : keys.end(), key);
    }
    return keys;
}

// Whether the labels tell all apart.
bool label_by(std::span<Series> group, const std::vector<std::string>& keys) {
    const bool machines_differ = differ(group, &Series::machine);
    std::set<std::string> labels;
    for (Series& series : group) {
        std::vector<std::string> words;
        if (machines_differ) words.push_back(series.machine);
        for (const std::string& key : keys)
            words.push_back((key == "design" ? "" : key + '=') + value_of(series.settings, key));
        if (words.empty()) words.push_back(setting_text(series.settings, "design"));
        series.label = fmt::to_string(fmt::join(words, " "));
        labels.insert(series.label);
    }
    return labels.size() == group.size();
}

// Unless it is given, max_connections grows to just fit the backends.
bool has_fitted_connections(const Series& series) {
    const Settings& settings = series.settings;
    const std::uint32_t clients = series.runs.begin()->first;
    const std::uint32_t backends =
        settings.pool_size > 0 ? std::min(settings.pool_size, clients) : clients;
    return settings.max_connections == backends && backends > Settings{}.max_connections;
}

void merge(Series& series, Series&& more) {
    for (auto& [clients, repeats] : more.runs)
        std::ranges::move(repeats, std::back_inserter(series.runs[clients]));
    if (!more.measured) return;
    if (series.measured)
        std::ranges::move(more.measured->points, std::back_inserter(series.measured->points));
    else
        series.measured = std::move(more.measured);
}

}

void SeriesSet::add(Series series) {
    const auto [position, is_new] =
        positions_.try_emplace(identity_of(series.machine, series.settings), series_.size());
    if (is_new)
        series_.push_back(std::move(series));
    else
        merge(series_[position->second], std::move(series));
}

std::vector<std::vector<Series>> SeriesSet::groups() && {
    SeriesSet settled;
    for (Series& series : series_) {
        if (series.runs.size() == 1 && has_fitted_connections(series))
            series.settings = without(series.settings, {"max_connections"});
        settled.add(std::move(series));
    }

    std::vector<std::vector<Series>> groups;
    std::map<std::pair<bool, std::string>, std::size_t> positions;
    for (Series& series : settled.series_) {
        const auto [position, is_new] = positions.try_emplace(
            {series.machine.empty(), workload_name(series.settings)}, groups.size());
        if (is_new) groups.emplace_back();
        groups[position->second].push_back(std::move(series));
    }
    for (std::vector<Series>& group : groups)
        label(group);
    return groups;
}

Settings without(const Settings& settings, std::initializer_list<std::string_view> keys) {
    std::vector<Assignment> assignments = assignments_of(settings);
    std::erase_if(assignments, [&](const Assignment& given) {
        return std::ranges::count(keys, given.key) != 0;
    });
    return resolve(assignments);
}

std::string identity_of(const std::string& machine, const Settings& settings) {
    std::string identity = machine;
    for (const NamedValue& setting : describe(settings))
        (identity += '\n') += value_of(settings, setting.key);
    return identity;
}

void label(std::span<Series> group) {
    const std::vector<std::string> all_keys = telling_keys(group);
    std::vector<std::string> main_keys = all_keys;
    std::erase_if(main_keys, is_incidental);
    if (!label_by(group, main_keys)) label_by(group, all_keys);
}

std::string basis_of(std::span<const Series> group) {
    if (group.front().machine.empty()) return "Measured natively, with pgcontend's backends";
    return "Modelled on " +
           (differ(group, &Series::machine) ? "several machines" : group.front().machine);
}

std::string subject_of(std::span<const Series> group) {
    const std::string& description = group.front().description;
    return description.empty() || differ(group, &Series::description)
               ? workload_name(group.front().settings)
               : description;
}

}
