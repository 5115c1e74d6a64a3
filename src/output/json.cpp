#include "pgcontend/output/json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

namespace pgcontend::output {
namespace {

constexpr int max_depth = 1000; // A plan from EXPLAIN nests two levels for each of its own.

nlohmann::ordered_json to_library(const Json& json) {
    using Converted = nlohmann::ordered_json;
    if (const Value* scalar = json.scalar())
        return std::visit([](const auto& held) { return Converted(held); }, *scalar);
    Converted converted;
    if (const Json::Array* items = json.items()) {
        converted = Converted::array();
        for (const Json& item : *items)
            converted.push_back(to_library(item));
    } else if (const Json::Object* members = json.members()) {
        converted = Converted::object();
        for (const auto& [key, value] : *members)
            converted[key] = to_library(value);
    }
    return converted;
}

// Not from ordered_json, which takes quadratic time to read an object.
Json from_library(const nlohmann::json& json, int depth) {
    if (depth > max_depth) throw std::length_error("depth");
    if (json.is_array()) {
        Json::Array items;
        for (const nlohmann::json& item : json)
            items.push_back(from_library(item, depth + 1));
        return items;
    }
    if (json.is_object()) {
        Json::Object members;
        for (auto member = json.begin(); member != json.end(); ++member)
            members.emplace_back(member.key(), from_library(*member, depth + 1));
        return members;
    }
    if (json.is_string()) return json.get_ref<const std::string&>();
    if (json.is_boolean()) return json.get<bool>();
    if (json.is_null()) return {};
    const bool is_too_large = json.is_number_unsigned() && json.get<std::int64_t>() < 0;
    if (json.is_number_float() || is_too_large) return json.get<double>();
    return json.get<std::int64_t>();
}

}

Json::Json() = default;
Json::Json(Value scalar) : value_(std::move(scalar)) {}
Json::Json(std::string_view text) : value_(Value(std::string(text))) {}
Json::Json(double number) : value_(Value(number)) {}
Json::Json(Array items) : value_(std::move(items)) {}
Json::Json(Object members) : value_(std::move(members)) {}
Json::Json(std::initializer_list<Member> members) : value_(Object(members)) {}
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json::~Json() = default;
Json::Member::Member(std::string_view name, Json content) : key(name), value(std::move(content)) {}

Json::Json(const std::vector<NamedValue>& members) : value_(Object()) {
    for (const auto& [key, value] : members)
        (*this)[key] = value;
}

Json& Json::operator=(Json other) noexcept {
    value_ = std::move(other.value_);
    return *this;
}

Json& Json::operator[](std::string_view key) {
    if (is_null()) value_ = Object();
    auto& members = std::get<Object>(value_);
    const auto found = std::ranges::find(members, key, &Member::key);
    return found != members.end() ? found->value : members.emplace_back(key, Json()).value;
}

Json& Json::update(Json members) {
    for (auto& [key, value] : std::get<Object>(members.value_))
        (*this)[key] = std::move(value);
    return *this;
}

Json& Json::push_back(Json item) {
    if (is_null()) value_ = Array();
    return std::get<Array>(value_).emplace_back(std::move(item));
}

const Json* Json::find(std::string_view key) const {
    if (!members()) return nullptr;
    const auto found = std::ranges::find(*members(), key, &Member::key);
    return found != members()->end() ? &found->value : nullptr;
}

std::string Json::dump() const {
    return to_library(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string Json::text() const {
    const auto* string = std::get_if<std::string>(scalar());
    return string ? *string : dump();
}

Json Json::read(std::istream& stream, const std::string& place) {
    try {
        nlohmann::json parsed;
        stream >> parsed;
        return from_library(parsed, 1);
    } catch (const nlohmann::json::exception&) {
        throw ReadError(place + ": the JSON that begins here is damaged or cut short");
    } catch (const std::length_error&) {
        throw ReadError(fmt::format("{}: the JSON is nested too deeply, past the limit of {}",
                                    place, max_depth));
    }
}

std::string render_document(std::string_view kind, Json fields) {
    return Json{{"format", format_version}, {"kind", kind}}.update(std::move(fields)).dump() + '\n';
}

}
