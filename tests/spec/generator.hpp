#pragma once

#include "pgcontend/study/spec/run.hpp"

namespace pgcontend::spec {

// Both streams in order, as `isolationtester 2>&1` gives them.
inline std::string transcript(const Spec& spec, const Settings& settings,
                              const RunOptions& options = {}) {
    std::string text;
    run_spec(
        spec, settings, [&text](Stream, std::string_view part) { text += part; }, options);
    return text;
}

// The text of a scenario in which no race decides the outcome.
std::string random_table_spec(std::uint64_t seed);
std::string random_row_spec(std::uint64_t seed);
}
