// The rows that many runs of one script took. It holds keys, so it stays in memory.
#pragma once

#include "pgcontend/server/row_touch.hpp"

namespace pgcontend::capture {

using server::RowKey;

// By run, the keys of the rows that it took, in order.
using KeysByRun = std::vector<std::vector<RowKey>>;

// A place where a script takes rows of one table: a statement, or one within a function or trigger.
struct RowSite {
    enum class Pick : std::uint8_t {
        by_key,
        fresh,    // It inserts keys that nobody else has.
        queue,    // The first that are free.
        anywhere, // Nothing is known but the table.
    };

    std::size_t command = 0;
    Oid table = 0;
    step::Row::Action action = step::Row::Action::lock;
    RowMode mode = RowMode::update;
    WaitPolicy wait = WaitPolicy::block;
    Pick pick = Pick::by_key;
    bool by_second_key = false;
    double progress = 0; // The share of its statement's sleep that comes before it.

    KeysByRun seen = {};  // On the server.
    KeysByRun drawn = {}; // In dry runs, if the script's variables give its keys.
};

// What a sample of rows may have got wrong.
struct RowDoubts {
    bool unknown_rows = false;
    bool too_few_runs = false;
    bool found_nothing = false;
    bool too_many_rows = false;
    bool depends_on_commits = false;
};

struct RowSample {
    std::vector<RowSite> sites; // In the order of locking.
    // Each run's :client_id, if that was varied.
    std::vector<std::int64_t> seen_clients, drawn_clients;
    RowDoubts doubts;
};

}
