#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <typeinfo>

namespace pgcontend {

// A field of a shared structure, which lasts until the next one.
struct Member {
    std::size_t offset;
    std::string_view name; // With "the", it needs no structure's name beside it.
};

// What a profile calls a region's elements. If nothing is said, it gives their type and offsets.
struct Anatomy {
    std::string_view what = {}; // "{}" stands for an element's number.
    std::span<const Member> members = {};
    std::string_view owner = {}; // Follows "of".
};

// A named part of the segment. Several may share a name; reports add them up.
struct Region {
    std::string_view name;
    std::size_t offset = 0;
    std::size_t bytes = 0;
    const std::type_info* element = nullptr;
    std::size_t element_bytes = 1;
    Anatomy anatomy = {};
};

}
