#pragma once

#include <cstddef>
#include <string_view>

namespace pgcontend {

// A named part of the segment. Several may share a name; reports add them up.
struct Region {
    std::string_view name;
    std::size_t offset = 0;
    std::size_t bytes = 0;
};

}
