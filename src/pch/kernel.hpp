// Precompiled, never included: every source still includes what it uses, and lint, which builds
// with -Db_pch=false, sees that it does.
#include "pgcontend/backend/backend.hpp"
#include "pgcontend/backend/cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
