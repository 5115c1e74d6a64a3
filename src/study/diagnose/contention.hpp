// Which rows and advisory keys the transactions lock, and how often two of them want the same one.
#pragma once

#include "traffic.hpp"

namespace pgcontend::diagnosis {

// The rows of one table, or all advisory keys.
struct Hotspot {
    enum class Basis : std::uint8_t {
        none,       // Nobody waited, and nothing suggests that anybody will.
        keys,       // Constants in the statements, or keys in pg_locks, repeated.
        one_holder, // Sessions waited, and no two ever held at once.
        table_size, // The table has so few rows that transactions must meet.
        waits,      // Only the waits show it, so the shares are to be fitted.
    };

    Oid table = 0; // Zero for advisory keys.
    std::string name;
    Basis basis = Basis::none;
    std::vector<double> shares = {}; // Of the requests, for each hot one. The rest never collide.
    double waiters = 0;              // Sessions, on average.
    // A session lock that outlives its transaction is held for this many more sessions' time.
    double held_between_transactions = 0;
};

// One statement's request.
struct Claim {
    std::size_t hotspot = 0;
    step::Row row = {};                  // For a table: its action, mode and wait.
    LockMode mode = LockMode::exclusive; // For an advisory key.
};

struct Contention {
    std::vector<Hotspot> hotspots;
    std::map<std::uint32_t, std::vector<Claim>> claims; // By statement.
};

Contention find_contention(const Recording& recording, const Relations& relations,
                           const Traffic& traffic);

}
