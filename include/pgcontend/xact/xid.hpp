#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace pgcontend {

// A transaction's or subtransaction's id. Zero is none.
using Xid = std::uint32_t;

// Ids wrap around, so each has as many before it as after.
constexpr bool precedes(Xid a, Xid b) {
    return static_cast<std::int32_t>(a - b) < 0;
}

// Which transactions had not ended when it was taken.
struct MvccSnapshot {
    Xid xmin = 0;             // All before it had,
    Xid xmax = 0;             // and none from it on.
    std::vector<Xid> running; // Between the two, with the subtransactions that were cached.

    bool counts_as_running(Xid id) const {
        return !precedes(id, xmax) || std::ranges::find(running, id) != running.end();
    }
};

}
