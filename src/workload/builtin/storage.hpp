// How many pages PostgreSQL needs for a table or a B-tree, and where an index's levels lie.
#pragma once

#include <cstdint>
#include <vector>

namespace pgcontend::builtin {

// For rows with `row_bytes` of data, in pages that are filled completely.
std::uint64_t heap_pages(std::uint64_t rows, std::uint32_t row_bytes);

// A freshly built B-tree on one integer column. Block 0 is the metapage, which backends cache.
class BTree {
public:
    enum class Keys { distinct, repeated };

    struct Level {
        std::uint32_t first_block;
        std::uint32_t blocks;
    };

    explicit BTree(std::uint64_t rows = 0, Keys keys = Keys::distinct);

    // From the root down to the leaves.
    std::vector<Level> levels() const;
    std::uint32_t pages() const;

private:
    std::uint32_t leaves_;
};

constexpr std::uint64_t divide_up(std::uint64_t total, std::uint64_t part) {
    return (total + part - 1) / part;
}

}
