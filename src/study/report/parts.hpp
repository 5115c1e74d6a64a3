// What a report is read with, and made of.
#pragma once

#include "pgcontend/output/field.hpp"
#include "pgcontend/output/page.hpp"
#include "pgcontend/output/wording.hpp"

namespace pgcontend::report {

using namespace output;
using output::Column, output::Table; // These hide any others of the same names.

// The sentence on how much of the real traffic a result's workload has, if it was captured.
inline std::set<std::string> coverage_in(const Field& result) {
    const Field summary = result["coverage"]["summary"];
    if (!summary.exists()) return {};
    return {summary.text()};
}

}
