#pragma once

#include "pgcontend/output/json.hpp"

namespace pgcontend::report {

// Gives a result, an array of them or a row of a CSV what 0.1.0 did not write: its `kind`, and each
// wait's `type`. One that has them is left as it is.
void convert_format_1(output::Json& result);

}
