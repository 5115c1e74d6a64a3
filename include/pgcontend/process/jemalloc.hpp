// jemalloc is optional, and only a program that starts with it in LD_PRELOAD can use it.
#pragma once

#include "pgcontend/config/settings.hpp"

namespace pgcontend {

// The settings ask for jemalloc, and this process does not have it.
bool lacks_jemalloc(const Settings& settings);

[[noreturn]] void refuse_missing_jemalloc(const Settings& settings);

}
