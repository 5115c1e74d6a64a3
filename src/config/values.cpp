#include "pgcontend/config/values.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <span>

namespace pgcontend {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
constexpr double past_largest = 0x1p63;

struct Unit {
    std::string_view name;
    std::int64_t size;
};

constexpr std::int64_t second = 1'000'000'000;
constexpr Unit time_units[] = {
    {"ns", 1},
    {"us", 1'000},
    {"ms", 1'000'000},
    {"s", second},
    {"min", 60 * second},
    {"h", 3600 * second},
    {"d", 86400 * second},
};
constexpr Unit size_units[] = {
    {"B", 1}, {"kB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}, {"TB", std::int64_t{1} << 40},
};

constexpr std::array<std::string_view, all_lock_modes.size()> lock_mode_words{
    "access_share", "row_share",           "row_exclusive", "share_update_exclusive",
    "share",        "share_row_exclusive", "exclusive",     "access_exclusive",
};

[[noreturn]] void refuse_value(std::string_view text, std::string_view reason) {
    throw InputError(fmt::format("{} {}", in_quotes(trimmed(text)), reason));
}

// The number at the start of a text.
struct Number {
    double real = 0;
    std::optional<std::int64_t> exact; // A double cannot hold every 64-bit integer.
    std::string_view suffix;
};

// As in postgresql.conf, a unit may follow: 0x10MB.
std::optional<Number> leading_hexadecimal(std::string_view text) {
    const bool is_negative = text.starts_with('-');
    if (is_negative) text.remove_prefix(1);
    if (!text.starts_with("0x") && !text.starts_with("0X")) return std::nullopt;
    const char* const end = text.data() + text.size();
    std::uint64_t magnitude = 0;
    const auto parsed = std::from_chars(text.data() + 2, end, magnitude, 16);
    if (parsed.ec == std::errc::invalid_argument) return std::nullopt;
    if (parsed.ec != std::errc{} || magnitude > largest) refuse_value(text, "is out of range");
    const std::int64_t value = static_cast<std::int64_t>(magnitude) * (is_negative ? -1 : 1);
    return Number{static_cast<double>(value), value, trimmed({parsed.ptr, end})};
}

// "20.000" is twenty to some and twenty thousand to others.
bool may_be_thousands(std::string_view text) {
    return text.ends_with(".000") && text.size() <= 7 && text[0] >= '1' && text[0] <= '9';
}

Number leading_number(std::string_view text, std::string_view expected) {
    std::string_view digits = trimmed(text);
    if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
    if (const auto hexadecimal = leading_hexadecimal(digits)) return *hexadecimal;
    const char* const end = digits.data() + digits.size();

    Number found;
    const auto real = std::from_chars(digits.data(), end, found.real);
    if (real.ec == std::errc::result_out_of_range) refuse_value(text, "is out of range");
    if (real.ec != std::errc{} || !std::isfinite(found.real))
        refuse_value(text, fmt::format("is not {}", expected));
    found.suffix = trimmed({real.ptr, end});
    if (found.suffix.starts_with(','))
        refuse_value(text,
                     "has a comma; write one number, with a point before any fraction and nothing "
                     "between thousands");

    std::int64_t integer = 0;
    const auto whole = std::from_chars(digits.data(), end, integer);
    if (whole.ec == std::errc{} && whole.ptr == real.ptr) found.exact = integer;
    return found;
}

std::int64_t unit_size(std::string_view text, std::string_view word, std::span<const Unit> units) {
    const std::string wanted = lower_case(word);
    std::vector<std::string_view> names;
    for (const Unit& unit : units) {
        if (lower_case(unit.name) == wanted) return unit.size;
        names.push_back(unit.name);
    }
    refuse_value(
        text, fmt::format("has the unknown unit {}; use {}", in_quotes(word), alternatives(names)));
}

// In the smallest of `units`.
std::int64_t parse_quantity(std::string_view text, std::span<const Unit> units,
                            std::int64_t default_unit, std::string_view expected) {
    const Number found = leading_number(text, expected);
    const std::int64_t unit =
        found.suffix.empty() ? default_unit : unit_size(text, found.suffix, units);
    if (found.real < 0) refuse_value(text, "is negative; use zero or more");
    if (found.exact && *found.exact <= largest / unit) return *found.exact * unit;

    const double scaled = std::round(found.real * static_cast<double>(unit));
    if (found.exact || scaled >= past_largest)
        refuse_value(text, fmt::format("is too large; use at most {}{}",
                                       largest / units.back().size, units.back().name));
    // Zero often means "off", which is not what a small number asks for.
    if (scaled == 0 && found.real > 0)
        refuse_value(text, fmt::format("is too small; use 0, or at least 1{}", units.front().name));
    return static_cast<std::int64_t>(scaled);
}

template <class Count>
std::string format_quantity(Count count, std::span<const Unit> units) {
    if (count == 0) return "0";
    const auto unit = std::find_if(units.rbegin(), units.rend(), [&](const Unit& candidate) {
        return count % static_cast<Count>(candidate.size) == 0;
    });
    return fmt::format("{}{}", count / static_cast<Count>(unit->size), unit->name);
}

std::string letters_of(std::string_view text) {
    std::string letters = lower_case(trimmed(text));
    std::erase_if(letters, [](char c) { return c == ' ' || c == '\t' || c == '_' || c == '-'; });
    return letters;
}

}

Duration parse_duration(std::string_view text, Duration default_unit) {
    return Duration(
        parse_quantity(text, time_units, default_unit.count(), "a time such as 250us or 1.5s"));
}

std::uint64_t parse_bytes(std::string_view text, std::uint64_t default_unit_bytes) {
    return static_cast<std::uint64_t>(parse_quantity(
        text, size_units, static_cast<std::int64_t>(default_unit_bytes), "a size such as 128MB"));
}

std::int64_t parse_integer(std::string_view text) {
    return parse_integer(text, std::numeric_limits<std::int64_t>::min(), largest);
}

std::int64_t parse_integer(std::string_view text, std::int64_t min, std::int64_t max) {
    Number found = leading_number(text, "a whole number");
    if (!found.suffix.empty())
        refuse_value(text, "is not a whole number; use digits alone, with no unit");
    if (found.real != std::trunc(found.real)) refuse_value(text, "is not a whole number");
    if (may_be_thousands(trimmed(text)))
        refuse_value(text, "has a point that may separate thousands; write digits alone");
    if (!found.exact && std::abs(found.real) < past_largest)
        found.exact = static_cast<std::int64_t>(found.real);
    if (!found.exact || *found.exact < min || *found.exact > max)
        refuse_value(text, fmt::format("is out of range; use {} to {}", min, max));
    return *found.exact;
}

double parse_real(std::string_view text) {
    const Number found = leading_number(text, "a number");
    if (!found.suffix.empty())
        refuse_value(text, "is not a number; write one such as 0.25, with no unit");
    return found.real == 0 ? 0 : found.real; // Never minus zero.
}

double parse_share(std::string_view text) {
    const Number found = leading_number(text, "a share such as 0.6, or 60%");
    const double share = found.suffix == "%" ? found.real / 100 : found.real;
    if ((!found.suffix.empty() && found.suffix != "%") || share < 0 || share > 1)
        refuse_value(text, "is not a share from 0 to 1; write one such as 0.6, or 60%");
    return share;
}

bool parse_bool(std::string_view text) {
    const std::string word = lower_case(trimmed(text));
    const auto abbreviates = [&](std::string_view whole) {
        return !word.empty() && whole.starts_with(word);
    };
    if (word == "on" || word == "1" || abbreviates("true") || abbreviates("yes")) return true;
    if (word == "off" || word == "of" || word == "0" || abbreviates("false") || abbreviates("no"))
        return false;
    refuse_value(text, "is not a Boolean; use on or off");
}

LockMode parse_lock_mode(std::string_view text) {
    const std::string wanted = letters_of(text);
    for (const LockMode mode : all_lock_modes)
        if (wanted == letters_of(format_lock_mode(mode)) || wanted == letters_of(name(mode)))
            return mode;
    refuse_value(text, "is not a lock mode; use " +
                           alternatives({lock_mode_words.begin(), lock_mode_words.end()}));
}

std::string format_duration(Duration time) {
    return format_quantity(time.count(), time_units);
}

std::string format_bytes(std::uint64_t bytes) {
    return format_quantity(bytes, size_units);
}

std::string_view format_lock_mode(LockMode mode) {
    return lock_mode_words[number(mode) - 1];
}

}
