// Precompiled for the kernel, and for the code that drives it.
#include "standard.hpp"

#include "pgcontend/backend/backend.hpp"
#include "pgcontend/backend/cluster.hpp"
