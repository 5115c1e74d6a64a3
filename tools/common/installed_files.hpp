#pragma once

#include <string>

namespace pgcontend {

// Shell commands with each word that starts "conf/" or "data/" pointed at the copy installed with
// this program, wherever that tree has been moved. A program in a build directory has no such copy,
// and leaves them relative to the checkout.
std::string with_installed_paths(std::string commands);

}
