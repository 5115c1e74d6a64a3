// What a DBA would see of a modelled run, and whether the real server shows the same.
#pragma once

#include "pgcontend/study/advise.hpp"

namespace pgcontend::advising {

// `rate` is what the clients ask for, or zero.
std::vector<Comparison> compare(const Observed& observed, const Result& modelled, double rate);

// The event with the largest share of the backends' time, leaving out idleness.
std::size_t top_wait(const Result& result);

// Whether any transaction failed with "out of shared memory".
bool runs_out_of_locks(const Result& result);

}
