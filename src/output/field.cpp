#include "pgcontend/output/field.hpp"

#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace pgcontend::output {

Field Field::child(const Json* value, std::string path) const {
    Field field = *this;
    field.value_ = value;
    field.path_ = std::move(path);
    return field;
}

Field Field::operator[](std::string_view key) const {
    return child(value_ != nullptr ? value_->find(key) : nullptr,
                 fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key));
}

bool Field::exists() const {
    return value_ != nullptr && !value_->is_null();
}

double Field::number() const {
    // No figure comes near it, and sums and ratios of figures stay finite.
    constexpr double largest = 1e20;
    const std::string written = text();
    double value = 0;
    try {
        value = parse_real(written);
    } catch (const InputError&) {
        refuse(fmt::format("is {}, which is not a number", in_quotes(written)));
    }
    if (std::abs(value) > largest) refuse(fmt::format("is beyond {:g}", largest));
    return std::abs(value) < 1 / largest ? 0 : value;
}

std::optional<double> Field::optional_number() const {
    return exists() ? std::optional(number()) : std::nullopt;
}

std::uint32_t Field::count() const {
    const double value = number();
    if (value < 0 || value > std::numeric_limits<std::uint32_t>::max() ||
        value != std::floor(value))
        refuse("is not a count");
    return static_cast<std::uint32_t>(value);
}

std::optional<Range> Field::range() const {
    if (!exists()) return std::nullopt;
    const std::vector<Field> ends = items();
    if (ends.size() != 2) refuse("is not a lowest and a highest value");
    return Range{ends[0].number(), ends[1].number()};
}

bool Field::flag() const {
    if (!exists()) return false;
    const std::string written = text();
    try {
        return parse_bool(written);
    } catch (const InputError&) {
        refuse(fmt::format("is {}, which is neither true nor false", in_quotes(written)));
    }
}

std::string Field::text() const {
    if (!exists()) refuse("is missing");
    if (!value_->scalar()) refuse("is not a single value");
    return value_->text();
}

std::vector<Field> Field::items() const {
    if (!exists()) return {};
    if (!value_->items()) refuse("is not an array");
    std::vector<Field> fields;
    for (const Json& item : *value_->items())
        fields.push_back(child(&item, fmt::format("{}[{}]", path_, fields.size())));
    return fields;
}

std::vector<std::string> Field::texts() const {
    std::vector<std::string> all;
    for (const Field& item : items())
        all.push_back(item.text());
    return all;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
    if (!exists()) return {};
    if (!value_->members()) refuse("is not an object");
    std::vector<std::pair<std::string, Field>> fields;
    for (const auto& [key, value] : *value_->members())
        fields.emplace_back(key, child(&value, fmt::format("{}.{}", path_, printable(key))));
    return fields;
}

void Field::refuse(std::string_view problem) const {
    throw ReadError(fmt::format("{}: {} {}", *place_, path_.empty() ? "this" : path_, problem));
}

}
