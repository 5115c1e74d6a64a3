#pragma once

#include "pgcontend/output/chart.hpp"
#include "pgcontend/output/json.hpp"

namespace pgcontend::output {

// A view of one value in a document, which must outlive it. A missing member is a field that does
// not exist. Asking for what a field does not hold throws a ReadError with its place and path.
class Field {
public:
    Field(const Json& document, const std::string& place) : value_(&document), place_(&place) {}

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
    // Of an object, likewise.
    std::vector<std::pair<std::string, Field>> members() const;

    [[noreturn]] void refuse(std::string_view problem) const;

private:
    Field child(const Json* value, std::string path) const;

    const Json* value_;
    const std::string* place_; // "FILE:LINE".
    std::string path_;
};

}
