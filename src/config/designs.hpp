#pragma once

#include "pgcontend/config/settings.hpp"

#include <string_view>
#include <utility>
#include <vector>

namespace pgcontend {

// What a value of `design` stands for.
struct DesignPreset {
    std::string_view name;
    Design design;
    unsigned release;
    // Keys and values, where they differ from the initial values of Settings.
    std::vector<std::pair<std::string_view, std::string_view>> defaults;
};

inline const std::vector<DesignPreset>& design_presets() {
    static const std::vector<DesignPreset> presets{
        {"pg17", Design::pg17, 17, {{"fastpath", "linear"}}},
        {"pg18", Design::pg18, 18, {}},
    };
    return presets;
}

}
