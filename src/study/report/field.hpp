#pragma once

#include "chart.hpp"

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend::report {

// A view of one value in a result, which must outlive it. A missing member is a field that does not
// exist. Asking for what a field does not hold throws an InputError with its place and path.
class Field {
public:
    Field(const nlohmann::json& document, const std::string& place)
        : value_(&document), place_(&place) {}

    Field operator[](std::string_view key) const;
    bool exists() const;
    const std::string& place() const { return *place_; }

    // A number and a flag may be text, as every cell of a CSV is.
    double number() const;
    std::optional<double> optional_number() const;
    std::uint32_t count() const;
    std::optional<Range> range() const; // An array of two numbers.
    bool flag() const;
    std::string text() const;

    // Of an array. Both are empty if the field does not exist.
    std::vector<Field> items() const;
    std::vector<std::string> texts() const;

    [[noreturn]] void refuse(std::string_view problem) const;

private:
    Field child(const nlohmann::json* value, std::string path) const;

    const nlohmann::json* value_;
    const std::string* place_; // "FILE:LINE".
    std::string path_;
};

// The sentence on how much of the real traffic a result's workload has, if it was captured.
std::set<std::string> coverage_in(const Field& result);

}
