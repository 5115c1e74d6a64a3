#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend::workload_file {

// Format 1 had no fields for what a capture knew, and wrote it into names and the description.
// This moves it to the fields that format 2 has.
void convert_format_1(Workload& workload);

}
