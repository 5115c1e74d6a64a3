#pragma once

#include "pgcontend/config/settings.hpp"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

namespace pgcontend {

// What a value of `design` stands for.
struct DesignPreset {
    std::string_view name;
    unsigned release;
    // Keys and values, where they differ from the initial values of Settings.
    std::vector<std::pair<std::string_view, std::string_view>> defaults;
};

inline const std::vector<DesignPreset>& design_presets() {
    static const std::vector<DesignPreset> presets{
        {"pg15", 15, {{"fastpath", "linear"}, {"buffer_replacement", "two_locks"}}},
        {"pg16", 16, {{"fastpath", "linear"}}},
        {"pg17", 17, {{"fastpath", "linear"}}},
        {"prototype",
         17,
         {{"fastpath_hash", "prototype"}, {"fastpath_groups", "64"}, {"lock_partitions", "64"}}},
        {"pg18", 18, {}},
        {"pg19",
         19,
         {{"max_locks_per_transaction", "128"}, {"lock_table", "fixed"}, {"buffer_state", "pg19"}}},
        {"next",
         18,
         {{"fastpath", "lock_free"},
          {"local_locks", "dense"},
          {"lock_hierarchy", "on"},
          {"lock_inheritance", "on"},
          {"lock_records", "compact"},
          {"buffer_lookup", "optimistic"},
          {"hot_pins", "on"}}},
    };
    return presets;
}

inline const DesignPreset& preset_of(const Settings& settings) {
    return *std::ranges::find(design_presets(), settings.design, &DesignPreset::name);
}

}
