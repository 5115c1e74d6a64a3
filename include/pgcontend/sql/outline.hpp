// What a statement does, as far as its tokens say. pg_stat_activity cuts long statements short, and
// may show the SQL of any release, so the parser cannot be relied on here.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend::sql {

// None of it holds a constant from the statement.
struct Outline {
    enum class Kind : std::uint8_t {
        work,
        commit,
        control, // BEGIN, SET, SAVEPOINT and the like, which any transaction may have.
    };
    // What it does to rows of `table`. The four locks are those of SELECT's FOR clause.
    enum class Rows : std::uint8_t {
        none,
        key_share,
        share,
        no_key_update,
        for_update,
        insert,
        upsert,
        update,
        remove,
    };

    Kind kind = Kind::work;
    std::string verb;                // "UPDATE", "ALTER TABLE".
    std::string table;               // The one that it changes, or else the first that it reads.
    std::string function;            // The first that it calls, if it names no table.
    std::vector<std::string> tables; // All that it names, without their schemas.
    Rows rows = Rows::none;
    bool accumulates = false; // It sets a column to itself plus or minus something.
    bool uses_result = false; // It then returns rows, or has a condition on that column.
    bool skips_locked = false;
    bool takes_first = false; // It has ORDER BY and LIMIT, as the reader of a queue does.
    bool has_parameters = false;
    bool reads_clock = false; // now() and its kin, by which the planner cannot prune.

    bool writes() const { return rows >= Rows::insert; }
    // "UPDATE issues", "SELECT touch_user()".
    std::string name() const;
};

struct Glance {
    Outline outline;
    // Equal for statements that differ only in their constants.
    std::size_t fingerprint = 0;
    // A hash of the constants that pick its rows, if it shows any.
    std::optional<std::size_t> key;
    bool is_one_statement = true;
};

// Takes any bytes, and never throws.
Glance glance_at(std::string_view text);

}
