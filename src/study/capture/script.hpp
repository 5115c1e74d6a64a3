// What a capture runs: a pgbench script, or one statement from pg_stat_statements.
#pragma once

#include "pgcontend/sql/pgbench.hpp"
#include "pgcontend/study/capture.hpp"

namespace pgcontend::capture {

// A part of what pg_stat_statements has counted.
struct Traffic {
    std::size_t statements = 0;
    double calls = 0;
    double ms = 0;

    Traffic& operator+=(const Traffic& other) {
        statements += other.statements;
        calls += other.calls;
        ms += other.ms;
        return *this;
    }
};

struct Script {
    std::string name;
    double weight = 1;
    std::vector<sql::Command> commands{};

    // Only from pg_stat_statements, whose variables are called 1, 2 and so on.
    bool imported = false;
    std::vector<Variables> samples{};
    Duration mean_execution{};
    Traffic traffic{};
    bool is_always_planned = false; // Known never to reuse a plan.
    bool has_squashed_list = false;
};

// Those of -b and -f. Throws InputError, also for one that the request's guards do not allow.
std::vector<Script> read_scripts(const Request& request);

std::string without_weight(const std::string& path_and_weight);

}
