// What every writer of JSON shares. nlohmann's header is slow to compile: include this sparingly.
#pragma once

#include "pgcontend/config/load.hpp"
#include "pgcontend/stats/result.hpp"

#include <nlohmann/json.hpp>

#include <optional>

namespace pgcontend {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

Json json_of(const Coverage& coverage);
Json json_value(const Value& value);
Json json_object(const std::vector<NamedValue>& values);

// The figures that every run has, whatever its size.
Json figures_of(const Result& result);
Json json_of(const Result& result, bool with_partitions = true);

// With its newline. Bytes that are not UTF-8, as in a file's name, become U+FFFD.
std::string json_line(const Json& object);

}
