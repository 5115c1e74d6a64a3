// The rows that a script locks or changes. Keys are users' data: they stay in memory, and no file
// or message may have one.
#pragma once

#include "pgcontend/sql/expression.hpp"
#include "pgcontend/workload/step.hpp"

namespace pgcontend::server {

// Integers are kept as such, so that keys sort as an index sorts them.
using KeyPart = std::variant<std::int64_t, std::string>;
using RowKey = std::vector<KeyPart>;

KeyPart key_part(std::string_view text);

// One statement's lock on one row.
struct RowTouch {
    std::size_t command = 0;
    Oid table = 0; // The root, if it is partitioned.
    step::Row::Action action = step::Row::Action::lock;
    RowMode mode = RowMode::update;
    RowKey key = {}; // Empty if it is not known.
    // The command id, which orders the writes of a statement's functions and triggers.
    std::uint32_t order = 0;
    bool has_for_clause = false; // The table has a RowShareLock, as SELECT FOR takes.
    bool by_second_key = false;  // `key` is not the primary key, by which others may know the row.
};

struct RowRun {
    static constexpr std::size_t max_rows = 1000; // For each statement and table.

    std::vector<RowTouch> touches;
    std::map<std::size_t, sql::Variables> variables; // By command, as they stood when it was sent.
};

}
