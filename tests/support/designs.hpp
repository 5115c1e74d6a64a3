// The designs that each family's tests run against: those in each design's own `.tests`.
#pragma once

#include "pgcontend/config/design.hpp"
#include "support/rig.hpp"

#include <iterator>
#include <sstream>

namespace pgcontend::inline PGCONTEND_PLATFORM {

inline std::vector<Options> tests_of(const Family& family, std::vector<Options> all = {}) {
    for (const Design* design : designs_of(family)) {
        for (const std::string_view test : design->tests) {
            std::istringstream words{std::string(test)};
            all.emplace_back(std::istream_iterator<std::string>(words),
                             std::istream_iterator<std::string>());
            all.back().push_back(std::string(family.key) + '=' + std::string(design->name));
        }
    }
    return all;
}

inline std::vector<Options> lock_designs() {
    return tests_of(families::fastpath);
}

inline std::vector<Options> lwlock_designs() {
    return tests_of(families::lwlock);
}

// With each way to find a victim, and to keep its state.
inline std::vector<Options> replacement_designs() {
    return tests_of(families::buffer_replacement,
                    tests_of(families::clock_sweep, tests_of(families::buffer_state)));
}

inline std::vector<Options> pin_designs() {
    return tests_of(families::pin_tracking, {{"buffer_lookup=optimistic", "pin_tracking=none"},
                                             {"buffer_lookup=optimistic", "hot_pins=on"}});
}

}
