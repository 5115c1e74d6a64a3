// From a line's text to its words, with holes where numbers will go.
#pragma once

#include "pgcontend/config/words.hpp"
#include "pgcontend/workload/directive.hpp"

#include <cstdlib>

namespace pgcontend::workload_file {

// Counts up or down.
struct Range {
    std::int64_t first = 0;
    std::int64_t last = 0;

    std::uint64_t size() const { return static_cast<std::uint64_t>(std::abs(last - first)) + 1; }
    std::int64_t at(std::uint64_t position) const {
        return first + static_cast<std::int64_t>(position) * (last < first ? -1 : 1);
    }
};

// Where a number goes into a word: from a range or, if there is none, from the loop.
struct Hole {
    std::size_t word;
    std::size_t offset;
    std::optional<Range> range;
};

// A line before expansion.
struct Pattern {
    std::size_t line = 0;
    std::vector<Word> words;
    std::vector<Hole> holes;
    std::uint64_t repeats = 1;

    bool starts_with(std::string_view keyword) const {
        return words.front().key.empty() && lower_case(words.front().text) == keyword;
    }
};

// These throw InputError, without a place.
Range parse_range(std::string_view text);
Pattern scan(const Line& line);

}
