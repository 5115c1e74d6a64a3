// PostgreSQL before 9.2: every lock goes to the main table.

#include "pgcontend/lock/weak_path.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const Declared<FastPathDesign> design{
    {.name = "none", .help = "every lock goes to the main table", .position = 1}, {}};

}

}
