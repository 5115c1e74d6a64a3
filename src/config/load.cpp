#include "pgcontend/config/load.hpp"

#include "settings_table.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend {

std::vector<Assignment> assignments_of(const Settings& settings) {
    std::vector<Assignment> assignments;
    for (const auto& [key, value] : describe(settings))
        if (const auto origin = settings.origins.find(key); origin != settings.origins.end())
            assignments.push_back({key, to_text(value), origin->second,
                                   key == "workload_file" ? settings.workload_text : nullptr});
    return assignments;
}

Settings with(const Settings& settings, std::string_view key, std::string_view value,
              std::string origin) {
    std::vector<Assignment> assignments = assignments_of(settings);
    assignments.push_back({lower_case(key), std::string(value), std::move(origin)});
    return resolve(assignments);
}

std::vector<NamedValue> describe(const Settings& settings) {
    return settings_table().describe(settings);
}

std::string setting_text(const Settings& settings, std::string_view key) {
    return to_text(settings_table().get(settings, key).value());
}

std::string given_keys(const Settings& settings) {
    std::string keys;
    for (const Assignment& given : assignments_of(settings))
        keys += (keys.empty() ? "" : " ") + given.key;
    return keys;
}

Settings from_description(const std::vector<Assignment>& values, const std::string& given_keys) {
    Settings wanted;
    for (const Assignment& value : values)
        settings_table().apply(wanted, value);
    if (wanted.single_client_tps > 0) wanted.work_per_transaction = {};
    if (wanted.planned_tps > 0) wanted.planned_work = {};

    // In the manual's order a key follows those that give it its default.
    const std::string given = ' ' + lower_case(given_keys) + ' ';
    std::vector<Assignment> needed;
    Settings settings = resolve(needed);
    for (const auto& [key, value] : describe(wanted)) {
        const auto listed = std::ranges::find(values, key, &Assignment::key);
        if (listed == values.end()) continue;
        const bool was_given = given.find(' ' + key + ' ') != std::string::npos;
        if (!was_given && settings_table().get(settings, key) == value) continue;
        needed.push_back({key, to_text(value), listed->origin});
        settings = resolve(needed);
    }
    return settings;
}

void WorkloadFiles::read_into(Settings& settings) {
    if (settings.workload_file.empty()) return;
    auto& text = texts_[settings.workload_file];
    if (!text) text = std::make_shared<const std::string>(read_bytes(settings.workload_file));
    settings.workload_text = text;
}

std::string settings_help() {
    return manual_as_text(settings_table().manual());
}

std::string settings_markdown() {
    return manual_as_markdown(settings_table().manual());
}

void Settings::refuse(std::string_view key, std::string_view reason) const {
    const std::string value = conf_literal(to_text(settings_table().get(*this, key).value()));
    if (const auto origin = origins.find(key); origin != origins.end())
        throw InputError(fmt::format("{}: {} = {}: {}", origin->second, key, value, reason));
    throw InputError(fmt::format("{} = {} (the default): {}", key, value, reason));
}

}
