// Which rows a script takes, as keys to draw and the steps that use them. Whether two of a run's
// keys are the same, never the same, or in order decides whether runs can deadlock.
#pragma once

#include "key_spread.hpp"
#include "pgcontend/catalog/catalog.hpp"

namespace pgcontend::capture {

// Keys of one table that each run draws from one distribution.
struct KeyFamily {
    enum class Kind : std::uint8_t { spread, per_client, queue, anywhere };

    Oid table = 0;
    Kind kind = Kind::spread;
    KeySpread spread = {};
    std::uint32_t members = 1;
    bool distinct = false;
    bool sorted = false;
    // Each value stands for this many rows, which no other value shares.
    std::uint32_t stride = 1;
    // An earlier family, of another table, whose key is always equal to this one's.
    std::optional<std::size_t> twin = {};
    bool by_second_key = false;
};

struct RowUse {
    std::size_t command = 0;
    double progress = 0;
    Oid table = 0;
    step::Row step = {};                    // But for its relation, key and rows.
    std::optional<std::size_t> family = {}; // None for an insert of a fresh key.
    std::uint32_t member = 0;
};

struct RowPattern {
    std::vector<KeyFamily> families;
    std::vector<RowUse> uses; // In order.
    RowDoubts doubts;
};

RowPattern pattern_of(const RowSample& sample, const Catalog& catalog);

// Its rows with those of its partitions, by the planner's statistics. Zero: not known.
std::uint64_t rows_in(const Catalog& catalog, Oid table);

}
