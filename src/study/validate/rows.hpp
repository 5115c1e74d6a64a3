#pragma once

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/csv.hpp"
#include "pgcontend/study/validate.hpp"

namespace pgcontend {

// The settings of one of a curve's rows.
Settings settings_at(const std::string& file, const MeasuredCurve& curve,
                     const MeasuredPoint& point);

// Text that is equal for equal values, to group by.
std::string identity_of(const std::vector<NamedValue>& values);

std::size_t scored_points(const MeasuredCurve& curve);

// Sets the work of each curve that has points, and of its baseline.
void solve_for_work(Validation& validation, const ValidationProgress& progress);

std::string accuracy_table(const Score& scores);

}
