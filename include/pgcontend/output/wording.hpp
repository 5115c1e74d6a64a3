// How figures are written for people.
#pragma once

#include "pgcontend/output/chart.hpp"

namespace pgcontend::output {

// With at least three significant digits, and commas between thousands: "1,234,567", "0.0461".
std::string figure(double value);
std::string figure(Range range);

std::string percent(double share);

// With `Places` digits after the point, for a table's column.
std::string decimals(double value, int places);
template <int Places>
std::string decimals(double value) {
    return decimals(value, Places);
}

// Transactions per second, in plain digits: "21610", "0.25".
std::string rate(double tps);

// "+12%": how far `ours` is from `real`, as a share of `real`.
std::string gap(double ours, double real);

// "lock_manager+malloc" as "lock manager and malloc".
std::string in_words(std::string key);

// For a title that continues a sentence.
std::string lower_first(std::string text);

}
