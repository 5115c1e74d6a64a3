// Statements, put together into the transactions that run them.
#pragma once

#include "measures.hpp"
#include "statements.hpp"

#include <list>

namespace pgcontend::diagnosis {

struct SeenTransaction {
    struct Part {
        const Profile* profile = nullptr;
        LockSet takes = {}; // What the transaction did not hold before.
    };

    std::string name;
    std::vector<Part> parts; // In order.
    double rate = 0;
    bool is_block = false;
    bool locks_were_seen = true; // Or else some are guessed from the tables that it names.

    Sessions sessions() const;
    std::size_t relation_locks() const;
    bool writes() const;
};

struct Traffic {
    std::vector<SeenTransaction> transactions; // The busiest first.
    // In BEGIN, COMMIT and the like, which do not show whose they are.
    Sessions in_control;
    Sessions in_commit;
    std::uint32_t clients = 0; // That ran any of it.
    Coverage coverage;
    // The rate of all transactions, by the samples, if the server's own count misses some.
    std::optional<double> estimated_tps;
    // Each transaction's share of a statement that several run.
    std::list<Profile> portions;

    double rate() const;
    Sessions sessions() const;
};

// It points into `profiles`.
Traffic rebuild_traffic(const Recording& recording, const Measures& measures,
                        const Relations& relations, const std::vector<Profile>& profiles);

}
