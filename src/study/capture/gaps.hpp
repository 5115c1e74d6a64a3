#pragma once

#include "observation.hpp"

namespace pgcontend::capture {

// What the captured scripts lack, next to the same ones as they run on the server.
std::vector<Gap> gaps_in(const Observations& seen);

}
