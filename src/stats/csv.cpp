// A run as one row, whose columns are cut from its JSON.
#include "pgcontend/output/table.hpp"
#include "pgcontend/stats/json.hpp"
#include "pgcontend/stats/render.hpp"

#include <fmt/format.h>

namespace pgcontend {
namespace {

void add_columns(Json& columns, const std::string& name, const Json& value) {
    if (!value.members()) {
        columns[name] = value;
        return;
    }
    // A wait's type would be the same in every row, so it gets no column.
    for (const auto& [key, member] : *value.members())
        if (key != "type")
            add_columns(columns, name.empty() ? key : fmt::format("{}_{}", name, key), member);
}

Json columns_of(const Result& result) {
    Json columns{{"format", output::format_version}};
    add_columns(columns, "", figures_of(result));
    const auto& prediction = result.prediction;
    columns["machine"] = prediction ? prediction->machine : "";
    columns["tps_low"] = prediction ? prediction->tps_range[0] : result.tps();
    columns["tps_high"] = prediction ? prediction->tps_range[1] : result.tps();
    // A setting named like a figure yields to what really happened, and comes again below.
    for (const auto& [key, value] : describe(result.settings))
        if (!columns.find(key)) columns[key] = value;
    columns["settings_clients"] = result.settings.clients;
    columns["settings_transactions"] = result.settings.transactions;
    columns["description"] = result.workload;
    for (std::size_t activity = 0; activity < activity_names.size(); ++activity)
        columns[fmt::format("model_time_{}", activity_names[activity].key)] =
            prediction ? Json(prediction->time_shares[activity]) : Json();
    columns["given_settings"] = given_keys(result.settings);
    columns["notes"] = fmt::to_string(fmt::join(result.notes, "; "));
    columns["has_work"] = result.has_work();
    columns["coverage_summary"] = result.coverage ? summary(*result.coverage) : "";
    columns["kind"] = "run";
    columns["tps_interval_low"] = prediction ? Json(prediction->tps_interval[0]) : Json();
    columns["tps_interval_high"] = prediction ? Json(prediction->tps_interval[1]) : Json();
    columns["probed_keys"] = prediction ? prediction->probed_keys : "";
    columns["elasticity"] = prediction ? Json(prediction->elasticity) : Json();
    return columns;
}

}

std::string render_csv(const Result& result, bool with_header) {
    output::Table table{.rows = {Json::Array()}};
    const Json columns = columns_of(result);
    for (const auto& [name, value] : *columns.members()) {
        table.columns.emplace_back(name);
        table.rows[0].push_back(value);
    }
    return render_csv(table, with_header);
}

}
