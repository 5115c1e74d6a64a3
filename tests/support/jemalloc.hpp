#pragma once

#include "support/catch.hpp"

#include <cstdlib>

// Says so when the answer is no. Under CI, jemalloc must be installed.
inline bool can_preload_jemalloc() {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    WARN("skipped jemalloc: a sanitizer refuses LD_PRELOAD");
    return false;
#else
    if (std::system("LD_PRELOAD=libjemalloc.so.2 grep -q jemalloc.so /proc/self/maps 2>&-") == 0)
        return true;
    if (std::getenv("CI") != nullptr) FAIL("jemalloc is not installed");
    WARN("skipped jemalloc, which is not installed");
    return false;
#endif
}
