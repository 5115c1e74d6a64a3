// Settings that were given, and that a command will make no use of.
#pragma once

#include "pgcontend/config/settings.hpp"

#include <vector>

namespace pgcontend {

enum class RunKind { native, modelled, rehearsal };

// A line for each reason, which names the keys.
std::vector<std::string> settings_without_effect(const Settings& settings, RunKind kind);

}
