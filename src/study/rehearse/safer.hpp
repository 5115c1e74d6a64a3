// Rewrites a migration in the forms that PostgreSQL offers for not stopping traffic.
#pragma once

#include "estimate.hpp"

namespace pgcontend::rehearse {

struct Rewrite {
    std::vector<sql::PsqlCommand>
        commands;                     // Each has the file and line of the one that it replaces.
    std::vector<std::size_t> origins; // For each, that one's number.
    std::string script;               // The same, for psql.
    std::vector<std::string> cautions;
    bool changes_statements = false; // Or else it only has a lock timeout.
};

// Statements that take a strong lock get `lock_timeout`. Those in `kept` are not rewritten.
Rewrite rewrite(const std::vector<sql::PsqlCommand>& commands, const server::Trace& trace,
                const Estimates& estimates, Duration lock_timeout,
                const std::set<std::size_t>& kept);

}
