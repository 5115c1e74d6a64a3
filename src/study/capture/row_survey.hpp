#pragma once

#include "paths.hpp"
#include "row_sample.hpp"

namespace pgcontend::capture {

// Runs a path until it is known which rows it takes. `typical` is one of its runs, with its times.
RowSample survey_rows(const Script& script, PathRunner path, server::Probe& probe,
                      const server::Execution& typical);

}
