// How the page writes figures.
#pragma once

#include "chart.hpp"

namespace pgcontend::report {

// With at least three significant digits, and commas between thousands: "1,234,567", "0.0461".
std::string figure(double value);
std::string figure(Range range);

std::string percent(double share);

// "+12%": how far `ours` is from `real`, as a share of `real`.
std::string gap(double ours, double real);

// "lock_manager+malloc" as "lock manager and malloc".
std::string in_words(std::string key);

// For a title that continues a sentence.
std::string lower_first(std::string text);

}
