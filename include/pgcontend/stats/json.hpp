// The parts of a run's JSON that other documents have too.
#pragma once

#include "pgcontend/config/load.hpp"
#include "pgcontend/output/json.hpp"
#include "pgcontend/stats/result.hpp"

namespace pgcontend {

using output::Json;

// Null if there is none.
Json coverage_json(const std::optional<Coverage>& coverage);

Json hot_rows_json(const HotRows& rows);

// `settings` and `given_settings`, from which a report works out the command.
Json settings_json(const Settings& settings);

// The figures that every run has, whatever its size.
Json figures_of(const Result& result);
Json json_of(const Result& result, bool with_partitions = true);

}
