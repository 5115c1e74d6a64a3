// How often each row of a table is picked, in brief.
#pragma once

#include "row_sample.hpp"

namespace pgcontend::capture {

using KeyCounts = std::map<RowKey, double>;

struct KeySpread {
    std::map<RowKey, double> hot = {}; // With their shares. None if all rows are equally likely.
    // The others are as likely to meet as `values` equally likely rows, and lie about where the
    // keys in `rest` do, which are sorted.
    std::vector<RowKey> rest = {};
    double values = 0;
};

// `misses` counts the runs that took no row. If no key came twice, there are taken to be `unseen`.
KeySpread spread_of(const KeyCounts& counts, double misses, double unseen);

// Up to a few hundred of the keys, evenly spaced, with the first and the last.
std::vector<RowKey> thinned(const KeyCounts& counts);

// The chance that a draw from the one equals a draw from the other.
double chance_of_meeting(const KeyCounts& a, const KeyCounts& b);

}
