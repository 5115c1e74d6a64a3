// The designs that each family's tests run against. A new design is added here.
#pragma once

#include "support/rig.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

inline std::vector<Options> lock_designs() {
    return {
        {"fastpath=none"},
        {"design=pg17"},
        {"design=pg18"},
        {"fastpath_groups=3", "lock_partitions=5"},
    };
}

inline std::vector<Options> replacement_designs() {
    return {
        {"buffer_replacement=one_lock"},
        {"buffer_replacement=one_lock", "buffer_partitions=3"},
    };
}

inline std::vector<Options> pin_designs() {
    return {
        {"pin_tracking=array_hash"},
    };
}

}
