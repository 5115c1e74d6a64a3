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
        {"design=prototype"},
        {"design=pg19"},
        {"fastpath=hashed", "fastpath_slots=13", "lock_records=compact"},
        {"fastpath=shared", "fastpath_shared_groups=2"},
        {"fastpath=victim", "fastpath_shared_groups=1", "lock_table=growing"},
        {"fastpath=lock_free"},
        {"design=next"},
    };
}

inline std::vector<Options> replacement_designs() {
    return {
        {"buffer_replacement=one_lock"},
        {"buffer_replacement=one_lock", "buffer_partitions=3", "freelist_return=new_tag"},
        {"buffer_replacement=two_locks"},
        {"buffer_replacement=two_locks", "buffer_partitions=3", "freelist_probes=32"},
        {"buffer_replacement=evict_lock"},
        {"buffer_replacement=evict_lock", "buffer_partitions=3", "evict_locks=2"},
        {"buffer_replacement=placeholder", "evict_locks=5"},
        {"buffer_replacement=placeholder", "placeholder_wait=condition_variable", "evict_locks=5"},
    };
}

inline std::vector<Options> pin_designs() {
    return {
        {"pin_tracking=array_hash", "leak_check=on"},
        {"pin_tracking=array_hash", "leak_check=on", "pin_array_size=1"},
        {"pin_tracking=dense", "leak_check=on"},
        {"pin_tracking=lru", "leak_check=on", "pin_array_size=2"},
        {"pin_tracking=spill_all", "leak_check=on", "pin_array_size=2"},
        {"pin_tracking=hash_only", "leak_check=on"},
        {"pin_tracking=none"},
        {"buffer_lookup=optimistic", "pin_tracking=none"},
        {"buffer_lookup=optimistic", "hot_pins=on"},
    };
}

}
