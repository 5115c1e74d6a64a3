#include "bounds.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace pgcontend::spec {
namespace {

// Year to second, each at one width, with those that are left out as zero.
std::string sortable_time(std::string_view text) {
    constexpr int fields = 6;
    std::string sortable;
    for (int field = 0; field < fields; ++field) {
        const auto digits = std::ranges::find_if(text, is_digit);
        const auto rest = std::find_if_not(digits, text.end(), is_digit);
        sortable += fmt::format("{:0>6}", std::string_view(digits, rest));
        text = {rest, text.end()};
    }
    return sortable.append(text);
}

Datum typed(const Datum& datum, Ordering ordering) {
    using enum Datum::Kind;
    if (ordering == Ordering::text && datum.kind == number)
        return {string, 0, std::to_string(datum.number)};
    if (datum.kind != string || datum.string.empty()) return datum;

    const std::string& text = datum.string;
    if (ordering == Ordering::time && is_digit(text[0])) return {string, 0, sortable_time(text)};
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool is_integer = error == std::errc() && end == text.data() + text.size();
    return ordering == Ordering::integer && is_integer ? Datum{number, value, {}} : datum;
}

}

Ordering ordering_of(std::string_view type) {
    const auto is_among = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::count(names, type) != 0;
    };
    if (is_among({"smallint", "int", "integer", "bigint", "int2", "int4", "int8", "smallserial",
                  "serial", "bigserial", "numeric", "decimal"}))
        return Ordering::integer;
    if (is_among({"text", "varchar", "char", "character"})) return Ordering::text;
    if (is_among({"date", "timestamp", "timestamptz"})) return Ordering::time;
    return Ordering::as_written;
}

Bound typed(Bound bound, const std::vector<Ordering>& key) {
    const bool is_list = bound.strategy == Strategy::list;
    for (std::vector<Datum>* const data : {&bound.values, &bound.upper})
        for (std::size_t index = 0; index < data->size(); ++index)
            if (const std::size_t part = is_list ? 0 : index; part < key.size())
                (*data)[index] = typed((*data)[index], key[part]);
    if (is_list) std::ranges::sort(bound.values);
    return bound;
}

}
