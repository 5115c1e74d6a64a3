#pragma once

#include "../manifest.hpp"

namespace pgcontend {

// Throws an InputError that gives `problem`, and blames the setting that does most to make the
// segment so large.
[[noreturn]] void refuse_segment_size(const Manifest& manifest, std::string_view problem);

}
