// From what a statement does to a table, and production's size of it, to a time.
#pragma once

#include "stage.hpp"

#include "pgcontend/study/rehearse/judgement.hpp"

#include <map>

namespace pgcontend::rehearse {

struct Estimate {
    // A table whose rows the statement changes, and so keeps locked.
    struct Update {
        Oid table = 0;
        double share_of_rows = 1;
        double share_of_time = 1;
    };

    WorkKind kind = WorkKind::none;
    Duration catalog_time{}; // What it takes even on empty tables.
    Duration work_time{};
    std::map<Oid, double> seconds_by_table; // At the assumed rates.
    bool is_given = false;
    bool is_known = true;
    std::vector<Update> updates = {};
    std::uint64_t batches = 1; // Transactions among which the work is shared.
};

struct Estimates {
    std::vector<Estimate> statements;
    std::vector<std::string> unknown_sizes;
    std::vector<std::string> notes;
};

bool is_for(const GivenTime& time, const sql::PsqlCommand& command);

// Throws an InputError for a given size or time that is of nothing in the migration.
Estimates estimate(const Stage& stage, const Request& request);

}
