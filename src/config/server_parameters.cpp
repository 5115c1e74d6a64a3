#include "pgcontend/config/server_parameters.hpp"

#include "postgres_parameters.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ranges>
#include <set>
#include <span>

namespace pgcontend {
namespace {

struct Scale {
    std::string_view unit;
    double multiplier;
};

// PostgreSQL's units, from the largest down, as multiples of a parameter's own.
constexpr Scale in_pages[] = {
    {"TB", 0x1p27}, {"GB", 0x1p17}, {"MB", 0x1p7}, {"kB", 0x1p-3}, {"B", 0x1p-13},
};
constexpr Scale in_milliseconds[] = {
    {"d", 86'400'000}, {"h", 3'600'000}, {"min", 60'000}, {"s", 1000}, {"ms", 1}, {"us", 0.001},
};

struct IntegerParameter {
    std::string_view key;
    std::span<const Scale> scales = {};
};

constexpr IntegerParameter integer_parameters[] = {
    {"autovacuum_max_workers"},
    {"autovacuum_worker_slots"},
    {"commit_delay"},
    {"commit_siblings"},
    {"deadlock_timeout", in_milliseconds},
    {"lock_timeout", in_milliseconds},
    {"max_connections"},
    {"max_files_per_process"},
    {"max_locks_per_transaction"},
    {"max_prepared_transactions"},
    {"max_wal_senders"},
    {"max_worker_processes"},
    {"shared_buffers", in_pages},
};

// A fraction of a unit is first rounded to the next smaller one, so 0.1GB is 102MB.
std::optional<double> scaled(double number, std::string_view unit, std::span<const Scale> scales) {
    if (unit.empty()) return number;
    const auto scale = std::ranges::find(scales, unit, &Scale::unit);
    if (scale == scales.end()) return std::nullopt;
    number *= scale->multiplier;
    const auto smaller = std::next(scale);
    if (smaller == scales.end()) return number;
    return std::rint(number / smaller->multiplier) * smaller->multiplier;
}

bool is_dotted(std::string_view key) {
    return key.find('.') != std::string_view::npos && !key.starts_with('.') &&
           !key.ends_with('.') && !is_digit(key.front());
}

}

bool is_unsimulated(std::string_view key) {
    return is_dotted(key) || std::ranges::binary_search(postgres_parameters(), key, std::less{});
}

std::optional<std::string> remove_unsimulated(std::vector<Assignment>& assignments) {
    constexpr std::size_t most_named = 5;
    std::set<std::string_view> keys;
    std::vector<std::string_view> named;
    // The user's own additions come last: at the end of a file, or on the command line.
    for (const Assignment& given : std::views::reverse(assignments))
        if (is_unsimulated(given.key) && keys.insert(given.key).second && named.size() < most_named)
            named.emplace_back(given.key);
    if (keys.empty()) return std::nullopt;

    std::string line =
        fmt::format("not simulated, and so without effect: {}", fmt::join(named, ", "));
    if (keys.size() > named.size())
        line += fmt::format(" and {} more of PostgreSQL's parameters", keys.size() - named.size());
    std::erase_if(assignments, [](const Assignment& given) { return is_unsimulated(given.key); });
    return line;
}

std::string as_postgres_reads(const Assignment& assignment) {
    const auto* const parameter =
        std::ranges::find(integer_parameters, assignment.key, &IntegerParameter::key);
    if (parameter == std::end(integer_parameters)) return assignment.value;

    const char* const text = assignment.value.c_str();
    char* end = nullptr;
    auto number = static_cast<double>(std::strtoll(text, &end, 0));
    if (*end == '.' || *end == 'e' || *end == 'E') number = std::strtod(text, &end);
    const auto value = scaled(number, trimmed(end), parameter->scales);
    if (end == text || !value || std::abs(*value) > INT32_MAX) return assignment.value;
    return std::to_string(std::llrint(*value));
}

}
