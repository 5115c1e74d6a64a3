#include "storage.hpp"

#include "pgcontend/config/units.hpp"

#include <algorithm>

namespace pgcontend::builtin {
namespace {

constexpr std::uint32_t page_header_bytes = 24;
constexpr std::uint32_t tuple_header_bytes = 24;
constexpr std::uint32_t line_pointer_bytes = 4;
constexpr std::uint32_t alignment = 8;

// A build fills leaves to 90% and inner pages to 70%. Deduplication packs repeated keys.
constexpr std::uint32_t distinct_rows_per_leaf = 366;
constexpr std::uint32_t repeated_rows_per_leaf = 1200;
constexpr std::uint32_t children_per_built_page = 285;
constexpr std::uint32_t metapages = 1;

}

std::uint64_t heap_pages(std::uint64_t rows, std::uint32_t row_bytes) {
    const auto tuple_bytes = divide_up(tuple_header_bytes + row_bytes, alignment) * alignment;
    const auto per_page = (page_bytes - page_header_bytes) / (tuple_bytes + line_pointer_bytes);
    return divide_up(rows, std::max<std::uint64_t>(per_page, 1));
}

BTree::BTree(std::uint64_t rows, Keys keys)
    : leaves_(static_cast<std::uint32_t>(divide_up(
          rows, keys == Keys::distinct ? distinct_rows_per_leaf : repeated_rows_per_leaf))) {}

std::vector<BTree::Level> BTree::levels() const {
    std::vector<Level> levels;
    if (leaves_ == 0) return levels;

    levels.push_back({0, leaves_});
    while (levels.back().blocks > 1) {
        const auto parents = divide_up(levels.back().blocks, children_per_built_page);
        levels.push_back({0, static_cast<std::uint32_t>(parents)});
    }
    std::ranges::reverse(levels);

    auto next_block = metapages;
    for (auto& level : levels) {
        level.first_block = next_block;
        next_block += level.blocks;
    }
    return levels;
}

std::uint32_t BTree::pages() const {
    return leaves_ == 0 ? metapages : levels().back().first_block + leaves_;
}

}
