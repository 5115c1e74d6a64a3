#include "pgcontend/output/wording.hpp"

#include "pgcontend/config/words.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <cmath>

namespace pgcontend::output {

std::string figure(double value) {
    const double size = std::abs(value);
    if (size < 100 || size > 1e18) return fmt::format("{:.3g}", value);
    return fmt::format("{}{}", value < 0 ? "-" : "", fmt::group_digits(std::llround(size)));
}

std::string figure(Range range) {
    return figure(range.low) + " to " + figure(range.high);
}

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

std::string decimals(double value, int places) {
    return fmt::format("{:.{}f}", value, places);
}

std::string rate(double tps) {
    return decimals(tps, tps < 100 ? 2 : 0);
}

std::string gap(double ours, double real) {
    if (real == 0) return ours == 0 ? "0%" : "n/a";
    return fmt::format("{:+.1f}%", 100 * (ours - real) / std::abs(real));
}

std::string in_words(std::string key) {
    boost::replace_all(key, "_", " ");
    boost::replace_all(key, "+", " and ");
    return key;
}

std::string lower_first(std::string text) {
    return text.replace(0, 1, lower_case(text.substr(0, 1)));
}

}
