// Does the model reproduce what the real server shows, and what else must a reader know?
#pragma once

#include "pgcontend/study/advise.hpp"

namespace pgcontend::advising {

std::vector<Comparison> compare(const Observed& observed, const Result& modelled);

std::vector<std::string> cautions_about(const Workload& workload);

// The event with the largest share of the backends' time, leaving out idleness.
std::size_t top_wait(const Result& result);

// Whether any transaction failed with "out of shared memory".
bool runs_out_of_locks(const Result& result);

}
