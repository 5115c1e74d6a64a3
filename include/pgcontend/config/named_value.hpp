#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace pgcontend {

// A setting's value as JSON types it. Times and sizes are strings with their units.
using Value = std::variant<bool, std::int64_t, double, std::string>;

struct NamedValue {
    std::string key;
    Value value;

    bool operator==(const NamedValue&) const = default;
};

// The text that parses back to the same value.
std::string to_text(const Value& value);

}
