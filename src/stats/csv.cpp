// A run as one row, whose columns are cut from its JSON.
#include "pgcontend/config/csv.hpp"

#include "pgcontend/stats/json.hpp"
#include "pgcontend/stats/render.hpp"

#include <fmt/format.h>

namespace pgcontend {
namespace {

void add_columns(Json& columns, const std::string& name, const Json& value) {
    if (!value.is_object()) {
        columns[name] = value;
        return;
    }
    for (const auto& [key, member] : value.items())
        add_columns(columns, name.empty() ? key : fmt::format("{}_{}", name, key), member);
}

Json columns_of(const Result& result) {
    Json columns;
    add_columns(columns, "", figures_of(result));
    const auto& prediction = result.prediction;
    columns["machine"] = prediction ? prediction->machine : "";
    columns["tps_low"] = prediction ? prediction->tps_range[0] : result.tps();
    columns["tps_high"] = prediction ? prediction->tps_range[1] : result.tps();
    // A setting named like a figure yields to what really happened, and comes again below.
    for (const auto& [key, value] : describe(result.settings))
        columns.emplace(key, json_value(value));
    columns["settings_clients"] = result.settings.clients;
    columns["settings_transactions"] = result.settings.transactions;
    columns["description"] = result.workload;
    for (std::size_t activity = 0; activity < activity_names.size(); ++activity)
        columns[fmt::format("model_time_{}", activity_names[activity].key)] =
            prediction ? Json(prediction->time_shares[activity]) : Json("");
    columns["given_settings"] = given_keys(result.settings);
    columns["notes"] = fmt::to_string(fmt::join(result.notes, "; "));
    columns["has_work"] = result.has_work();
    columns["coverage_summary"] = result.coverage ? summary(*result.coverage) : "";
    return columns;
}

std::string csv_field(const Json& value) {
    return value.is_string() ? csv_text(value.get<std::string>()) : value.dump();
}

}

std::string render_csv_header() {
    const Json columns = columns_of(Result{});
    std::vector<std::string> names;
    for (const auto& column : columns.items())
        names.push_back(column.key());
    return fmt::format("{}\n", fmt::join(names, ","));
}

std::string render_csv_row(const Result& result) {
    std::vector<std::string> fields;
    for (const Json& value : columns_of(result))
        fields.push_back(csv_field(value));
    return fmt::format("{}\n", fmt::join(fields, ","));
}

}
