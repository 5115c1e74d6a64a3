// A scenario in the format of PostgreSQL's isolationtester. docs/spec.md describes it.
#pragma once

#include "pgcontend/study/spec/sql.hpp"

namespace pgcontend::spec {

inline constexpr std::size_t max_spec_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_sessions = 100;
inline constexpr std::size_t max_steps = 10'000;         // Defined, and in one permutation.
inline constexpr std::size_t max_permutations = 100'000; // When none is listed.

struct Step {
    std::string name;
    std::size_t session = 0;
    std::string text;
    Query query;
};

struct SessionScript {
    std::string name;
    Query setup;
    Query teardown;
    std::vector<std::size_t> steps; // Indexes of Spec::steps.
};

// Holds back the report that a step has completed.
struct Marker {
    enum class Kind : std::uint8_t { once, step, notices };

    Kind kind = Kind::once;
    std::size_t step = 0;
    std::uint64_t notices = 0;
};

struct Turn {
    std::size_t step = 0;
    std::vector<Marker> markers;
};
using Permutation = std::vector<Turn>;

struct Spec {
    std::vector<Query> setups;
    Query teardown;
    std::vector<SessionScript> sessions;
    std::vector<Step> steps;
    std::vector<Permutation> permutations; // Empty: every interleaving.
};

// These throw an InputError that names the file and the line.
Spec parse_spec(std::string_view text, std::string_view name);
Spec read_spec(const std::string& path);

}
