#include "distribution.hpp"

#include "keywords.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/format.h>

#include <numeric>
#include <ranges>

namespace pgcontend::workload_file {
namespace {

constexpr std::size_t max_frequencies = 10'000;

void read_frequencies(KeyDistribution& listed, Directive& directive) {
    const std::string text = directive.next("the shares of the first values, as in \"0.5 0.2\"");
    for (const auto word : std::views::split(text, ' '))
        if (!word.empty()) listed.frequencies.push_back(parse_share({word.begin(), word.end()}));
    const std::size_t count = listed.frequencies.size();
    if (count == 0 || count > max_frequencies)
        throw InputError(fmt::format("list from 1 to {} shares", max_frequencies));
    const auto least = static_cast<std::uint32_t>(count);
    listed.values = directive.count("values", least, UINT32_MAX).value_or(least);
    listed.rest = directive.count("rest", least, listed.values).value_or(least);

    constexpr double rounding = 0.01;
    const double sum = std::reduce(listed.frequencies.begin(), listed.frequencies.end());
    if (sum > 1 + rounding)
        throw InputError(fmt::format("the shares add up to {:g}; bring them down to 1", sum));
    if (sum < 1 - rounding && listed.rest == listed.values)
        throw InputError(fmt::format(
            "the shares add up to {:g}; bring them to 1, or add values=N for the rest to go to",
            sum));
}

}

KeyDistribution read_distribution(std::string name, Directive& directive) {
    using enum KeyDistribution::Kind;
    const auto kind = directive.next_among(distribution_kinds);
    if (!kind)
        throw InputError("after its name, a distribution needs a kind: " +
                         alternatives({distribution_kinds.begin(), distribution_kinds.end()}));
    KeyDistribution read{std::move(name), static_cast<KeyDistribution::Kind>(*kind)};
    if (read.kind == listed) {
        read_frequencies(read, directive);
        return read;
    }
    const auto values = directive.count("values", 1, UINT32_MAX);
    if (!values) throw InputError("add values=N, the number of keys that there are");
    read.values = *values;
    if (read.kind == uniform || read.kind == per_client) return read;

    read.parameter = parse_real(directive.next("a parameter, as in pgbench"));
    const double least = read.kind == gaussian ? 2 : 0.001;
    const double most = read.kind == zipf ? 30 : 1000;
    if (read.parameter < least || read.parameter > most)
        throw InputError(fmt::format("give {} a parameter from {:g} to {:g}",
                                     distribution_kinds.at(*kind), least, most));
    return read;
}

std::string write_distribution(const KeyDistribution& distribution) {
    std::string line = fmt::format("distribution {} {}", literal(distribution.name),
                                   spelling(distribution_kinds, distribution.kind));
    if (distribution.parameter != 0) line += fmt::format(" {}", distribution.parameter);
    if (distribution.kind == KeyDistribution::Kind::listed) {
        line += fmt::format(" \"{}\"", fmt::join(distribution.frequencies, " "));
        if (distribution.rest > distribution.frequencies.size())
            line += fmt::format(" rest={}", distribution.rest);
    }
    return line + fmt::format(" values={}\n", distribution.values);
}

}
