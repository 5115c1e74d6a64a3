// PostgreSQL's: a compare-and-swap loop in either mode, and a refused backend sleeps at once. It is
// LWLock::attempt, which callers inline, so there is nothing to make.

#include "pgcontend/lwlock/protocol.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

const Declared<LWLockDesign> design{
    {.name = "postgres", .help = "compare-and-swap, then sleep", .position = 1}, {}};

}

}
