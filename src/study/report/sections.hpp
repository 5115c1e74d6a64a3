// A section for each kind of result.
#pragma once

#include "measurements.hpp"

namespace pgcontend::report {

// Each group is one of SeriesSet's.
Section runs_section(std::vector<Series> group, RealCurves& real);
Section measurements_section(const std::vector<Series>& group);

// Each takes one JSON object.
Section advice_section(const Field& advice);
Section rehearsal_section(const Field& rehearsal);
Section validation_section(const Field& validation);
Section reproduction_section(const Field& reproduction);

}
