// From a transaction's key to the relations and pages that its steps name.
#pragma once

#include "pgcontend/platform/random.hpp"
#include "pgcontend/workload/step.hpp"

#include <algorithm>
#include <optional>

namespace pgcontend {

// One of `count` equal shares of [0, 1), and where the key lies within that share.
struct Share {
    Share(double key, std::uint64_t count) {
        const double scaled = key * static_cast<double>(count);
        index = std::min(static_cast<std::uint64_t>(scaled), count - 1);
        within = scaled - static_cast<double>(index);
    }

    std::uint64_t index;
    double within;
};

struct PageRun {
    std::uint32_t relation; // In Workload::relations.
    std::uint32_t first_block;
    std::uint32_t blocks;
};

inline std::optional<PageRun> choose_pages(const step::Read& read, double key, Random& random) {
    if (read.block_count == 0 ||
        (read.outside == step::Read::Outside::skip && (key < read.low_key || key >= read.high_key)))
        return std::nullopt;
    const double spread = std::clamp((key - read.low_key) / (read.high_key - read.low_key), 0., 1.);
    const Share share(spread, read.relation.count);

    PageRun run{read.relation.first + static_cast<std::uint32_t>(share.index), read.first_block, 1};
    switch (read.pick) {
    case step::Read::Pick::by_key:
        run.first_block += static_cast<std::uint32_t>(Share(share.within, read.block_count).index);
        break;
    case step::Read::Pick::random:
        run.first_block += random.below(read.block_count);
        break;
    case step::Read::Pick::all:
        run.blocks = read.block_count;
        break;
    }
    return run;
}

}
