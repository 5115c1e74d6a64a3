// What a constant in a partition's bound means depends on its column: '900' is less than '1000' in
// a bigint, and greater in a text.
#include "bounds.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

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

// With constants that compare as the key's types do, and those of a list in order.
Bound typed(Bound bound, const std::vector<Ordering>& key) {
    const bool is_list = bound.strategy == Strategy::list;
    for (std::vector<Datum>* const data : {&bound.values, &bound.upper})
        for (std::size_t index = 0; index < data->size(); ++index)
            if (const std::size_t part = is_list ? 0 : index; part < key.size())
                (*data)[index] = typed((*data)[index], key[part]);
    if (is_list) std::ranges::sort(bound.values);
    return bound;
}

std::string_view name_of(Strategy strategy) {
    return strategy == Strategy::list ? "list" : strategy == Strategy::range ? "range" : "hash";
}

// The lowest key that falls within both bounds, if any does.
std::optional<std::vector<Datum>> first_overlap(const Bound& a, const Bound& b) {
    if (a.strategy == Strategy::list) {
        std::vector<Datum> common;
        std::ranges::set_intersection(a.values, b.values, std::back_inserter(common));
        if (!common.empty()) return common;
    } else if (a.strategy == Strategy::range) {
        if (a.values < b.upper && b.values < a.upper) return std::max(a.values, b.values);
    } else if ((a.remainder - b.remainder) % std::gcd(a.modulus, b.modulus) == 0) {
        return std::vector<Datum>{{Datum::Kind::number, std::max(a.remainder, b.remainder), {}}};
    }
    return std::nullopt;
}

std::vector<Ordering> key_of(const CatalogView& catalog, Oid table) {
    const Oid root = catalog.all().root_of(catalog.all().relation(table)).oid;
    const std::map<std::string, Ordering>& columns = catalog.definition(root).columns;
    std::vector<Ordering> key;
    for (const std::string& name : catalog.definition(table).key)
        key.push_back(columns.contains(name) ? columns.at(name) : Ordering::as_written);
    return key;
}

}

void check_bound(const CatalogView& catalog, Oid partition) {
    const CreateTable& own = catalog.definition(partition);
    const Oid parent = catalog.all().relation(partition).parent;
    const Strategy strategy = catalog.definition(parent).partition_by;
    const std::vector<Ordering> key = key_of(catalog, parent);
    const Bound bound = typed(own.bound, key);
    const bool is_default = bound.strategy == Strategy::none;
    if (strategy == Strategy::none)
        throw SqlError{fmt::format("\"{}\" is not partitioned", own.parent)};
    if (is_default && strategy == Strategy::hash)
        throw SqlError{"a hash-partitioned table may not have a default partition"};
    if (!is_default && bound.strategy != strategy)
        throw SqlError{
            fmt::format("invalid bound specification for a {} partition", name_of(strategy))};
    if (bound.strategy == Strategy::range && bound.values >= bound.upper)
        throw SqlError{fmt::format("empty range bound specified for partition \"{}\"", own.name)};

    std::map<std::vector<Datum>, std::string_view> overlaps;
    for (const Oid oid : catalog.visible(catalog.all().partitions_of(parent))) {
        const CreateTable& other = catalog.definition(oid);
        if (oid == partition || other.bound.strategy != bound.strategy) continue;
        if (is_default)
            throw SqlError{
                fmt::format(R"(partition "{}" conflicts with existing default partition "{}")",
                            own.name, other.name)};
        if (bound.modulus % other.bound.modulus != 0 && other.bound.modulus % bound.modulus != 0)
            throw SqlError{
                "every hash partition modulus must be a factor of the next larger modulus"};
        if (const auto first = first_overlap(bound, typed(other.bound, key)))
            overlaps.emplace(*first, other.name);
    }
    if (!overlaps.empty())
        throw SqlError{fmt::format(R"(partition "{}" would overlap partition "{}")", own.name,
                                   overlaps.begin()->second)};
}

}
