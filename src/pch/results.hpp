// Precompiled for the code that reads and writes results.
#include "standard.hpp"

#include "pgcontend/stats/result.hpp"

#include <nlohmann/json.hpp>
