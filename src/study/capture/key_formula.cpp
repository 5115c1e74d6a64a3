#include "key_formula.hpp"

#include <algorithm>
#include <set>

namespace pgcontend::capture {
namespace {

using server::KeyPart;

// A run may find no row, as when a key has been deleted. If many do, dry runs cannot tell which.
constexpr double most_missing = 0.15;

// It wraps round, since keys may be hashes.
std::int64_t wrapping_sum(std::int64_t a, std::int64_t b, std::uint64_t sign = 1) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) +
                                     sign * static_cast<std::uint64_t>(b));
}

std::size_t place_in(const sql::Command& command, const std::string& variable) {
    return static_cast<std::size_t>(
        std::ranges::find(command.placeholders, variable, &sql::Placeholder::name) -
        command.placeholders.begin());
}

// The formulas that give `part` in one run, the likeliest first: a variable that the statement
// names, a constant, and then whatever else fits.
std::vector<PartFormula> guesses(const KeyPart& part, const sql::Variables& variables,
                                 const sql::Command& command) {
    std::vector<PartFormula> found{{.constant = part}};
    for (const auto& [name, value] : variables) {
        const std::string text = sql::text_of(value);
        const KeyPart own = server::key_part(text);
        const auto* const number = std::get_if<std::int64_t>(&part);
        const auto* const label = std::get_if<std::string>(&part);
        if (own == part) {
            const bool is_named = place_in(command, name) < command.placeholders.size();
            found.insert(is_named ? found.begin() : found.end(), {.variable = name});
        } else if (number != nullptr && std::holds_alternative<std::int64_t>(own)) {
            found.push_back({.variable = name,
                             .offset = wrapping_sum(*number, std::get<std::int64_t>(own), -1ULL)});
        } else if (const auto at = label ? label->rfind(text) : text.npos; at != text.npos) {
            found.push_back({.variable = name,
                             .prefix = label->substr(0, at),
                             .suffix = label->substr(at + text.size())});
        }
    }
    return found;
}

// The values that a run's keys have in each column.
using Parts = std::set<std::pair<std::size_t, KeyPart>>;

Parts parts_of(const KeyEvidence& run) {
    Parts parts;
    for (const std::vector<RowKey>* keys : {&run.taken, &run.held})
        for (const RowKey& key : *keys)
            for (std::size_t column = 0; column < key.size(); ++column)
                parts.emplace(column, key[column]);
    return parts;
}

bool explain(const std::vector<KeyFormula>& formulas, std::span<const KeyEvidence> runs) {
    double missing = 0;
    for (const KeyEvidence& run : runs) {
        std::set<RowKey> expected;
        for (const KeyFormula& formula : formulas)
            expected.insert(key_of(formula, run.variables));
        for (const RowKey& key : run.taken)
            if (expected.erase(key) == 0) return false;
        for (const RowKey& key : run.held)
            expected.erase(key);
        missing += expected.empty() ? 0 : 1;
    }
    return missing <= most_missing * static_cast<double>(runs.size());
}

}

KeyPart PartFormula::value(const sql::Variables& variables) const {
    const auto found = variables.find(variable);
    if (found == variables.end()) return constant;
    if (const auto* number = std::get_if<std::int64_t>(&found->second);
        number != nullptr && prefix.empty() && suffix.empty())
        return wrapping_sum(*number, offset);
    KeyPart part = server::key_part(prefix + sql::text_of(found->second) + suffix);
    if (auto* const number = std::get_if<std::int64_t>(&part))
        *number = wrapping_sum(*number, offset);
    return part;
}

RowKey key_of(const KeyFormula& formula, const sql::Variables& variables) {
    RowKey key;
    for (const PartFormula& part : formula)
        key.push_back(part.value(variables));
    return key;
}

std::vector<KeyFormula> find_formulas(std::span<const KeyEvidence> runs,
                                      const sql::Command& command) {
    const KeyEvidence& fullest = *std::ranges::max_element(
        runs, {}, [](const KeyEvidence& run) { return run.taken.size(); });
    std::vector<Parts> parts;
    std::ranges::transform(runs, std::back_inserter(parts), parts_of);
    const auto fits = [&](const PartFormula& guess, std::size_t column) {
        for (std::size_t run = 0; run < runs.size(); ++run)
            if (!runs[run].taken.empty() &&
                !parts[run].contains({column, guess.value(runs[run].variables)}))
                return false;
        return true;
    };

    std::vector<KeyFormula> formulas;
    for (const RowKey& key : fullest.taken) {
        KeyFormula& formula = formulas.emplace_back();
        for (std::size_t column = 0; column < key.size(); ++column) {
            const auto candidates = guesses(key[column], fullest.variables, command);
            const auto found = std::ranges::find_if(
                candidates, [&](const PartFormula& guess) { return fits(guess, column); });
            if (found == candidates.end()) return {};
            formula.push_back(*found);
        }
    }
    if (!explain(formulas, runs)) return {};
    std::ranges::stable_sort(formulas, {}, [&](const KeyFormula& formula) {
        return place_in(command, formula.back().variable);
    });
    return formulas;
}

}
