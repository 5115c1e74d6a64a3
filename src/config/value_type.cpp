#include "pgcontend/config/value_type.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <stdexcept>

namespace pgcontend {

std::string to_text(const Value& value) {
    if (const bool* flag = std::get_if<bool>(&value)) return *flag ? "on" : "off";
    return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

namespace types {
namespace {

template <class T>
struct Range {
    T min;
    T max;
    Zero zero;
    std::string text;

    template <class Format>
    Range(T least, T most, Zero zero_rule, Format format)
        : min(least), max(most), zero(zero_rule),
          text(fmt::format("{}{} to {}", zero == Zero::allowed ? "0, or " : "", format(min),
                           format(max))) {}

    T checked(T value, std::string_view written) const {
        if ((value >= min && value <= max) || (zero == Zero::allowed && value == T{})) return value;
        throw InputError(
            fmt::format("{} is out of range; use {}", in_quotes(trimmed(written)), text));
    }
};

// No abbreviations, since "t" could as well be "try".
std::string_view boolean_as_on_or_off(std::string_view word) {
    if (word == "true" || word == "yes" || word == "1") return "on";
    if (word == "false" || word == "no" || word == "0") return "off";
    return word;
}

}

ValueType<bool> boolean() {
    return {"on or off", parse_bool, [](bool flag) { return flag; }, {"on", "off"}};
}

ValueType<std::int64_t> integer(std::int64_t min, std::int64_t max) {
    return {fmt::format("{} to {}", min, max),
            [=](std::string_view text) { return parse_integer(text, min, max); },
            [](std::int64_t count) { return count; }};
}

ValueType<double> real(double min, double max, Zero zero) {
    const Range range(min, max, zero, [](double bound) { return fmt::format("{}", bound); });
    return {range.text,
            [=](std::string_view text) { return range.checked(parse_real(text), text); },
            [](double amount) { return amount; }};
}

ValueType<Duration> duration(std::string_view default_unit, Duration min, Duration max, Zero zero) {
    const Duration unit = parse_duration(fmt::format("1{}", default_unit), Duration(1));
    const Range range(min, max, zero, format_duration);
    return {fmt::format("{} (unit: {})", range.text, default_unit),
            [=](std::string_view text) { return range.checked(parse_duration(text, unit), text); },
            format_duration};
}

ValueType<std::int64_t> size(std::uint64_t unit_bytes, std::int64_t min, std::int64_t max) {
    const auto format = [=](std::int64_t count) {
        return format_bytes(static_cast<std::uint64_t>(count) * unit_bytes);
    };
    const Range range(min, max, Zero::by_range, format);
    return {fmt::format("{} (unit: {})", range.text, format_bytes(unit_bytes)),
            [=](std::string_view text) {
                const std::uint64_t count =
                    (parse_bytes(text, unit_bytes) + unit_bytes / 2) / unit_bytes;
                return range.checked(static_cast<std::int64_t>(count), text);
            },
            format};
}

ValueType<std::string> path() {
    return {"a path",
            [](std::string_view text) {
                if (text.size() >= PATH_MAX)
                    throw InputError(fmt::format("{} is too long for a path; use under {} bytes",
                                                 in_quotes(text), PATH_MAX));
                return std::string(text);
            },
            [](std::string text) { return text; }};
}

ValueType<LockMode> lock_mode() {
    std::vector<std::string_view> words;
    for (const LockMode mode : all_lock_modes)
        words.push_back(format_lock_mode(mode));
    return {alternatives(words), parse_lock_mode,
            [](LockMode mode) { return std::string(format_lock_mode(mode)); }, words};
}

ValueType<int> numbered_word(const std::vector<std::pair<std::string_view, int>>& words) {
    std::vector<std::string_view> names;
    for (const auto& entry : words)
        names.push_back(entry.first);

    const auto parse = [=](std::string_view text) {
        std::string wanted = lower_case(trimmed(text));
        std::replace(wanted.begin(), wanted.end(), '-', '_');
        const std::string_view as_switch = boolean_as_on_or_off(wanted);
        for (const auto& [word, value] : words)
            if (word == wanted || word == as_switch) return value;
        throw InputError(
            fmt::format("unknown value {}; use {}", in_quotes(text), alternatives(names)));
    };
    const auto show = [=](int wanted) {
        for (const auto& [word, value] : words)
            if (value == wanted) return std::string(word);
        throw std::logic_error("an enumerator is missing from its setting's words");
    };
    return {alternatives(names), parse, show, names};
}

ValueType<std::string> word(const std::vector<std::string_view>& words) {
    std::vector<std::pair<std::string_view, int>> numbered;
    for (const std::string_view each : words)
        numbered.emplace_back(each, numbered.size());
    const ValueType<int> type = numbered_word(numbered);
    return {type.accepted,
            [=](std::string_view text) { return to_text(type.show(type.parse(text))); },
            [](std::string text) { return text; }, words};
}

}

}
