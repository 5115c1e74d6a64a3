#pragma once

#include "parts.hpp"
#include "pgcontend/study/validate.hpp"

#include <functional>

namespace pgcontend::report {

using ResultReader = std::function<void(const Field&)>;

// Calls `read` with each result in a file of JSON or CSV; a CSV's come in the shape of the JSON.
// A file of measured curves, as `validate` takes it, has no results, and its curves are returned.
std::vector<MeasuredCurve> read_results(const std::string& path, const ResultReader& read,
                                        const std::function<void(std::string_view)>& warn);

}
