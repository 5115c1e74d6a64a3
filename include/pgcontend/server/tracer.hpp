// Runs a migration on a private server with empty tables, and notes what each statement locks, in
// what order, and what it would do to the tables' rows.
#pragma once

#include "pgcontend/catalog/catalog.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/config/units.hpp"
#include "pgcontend/sql/psql.hpp"
#include "pgcontend/workload/lock_tag.hpp"

#include <memory>

namespace pgcontend::server {

struct TracedStep {
    enum class Kind : std::uint8_t {
        lock,
        unlock,
        await, // For the transactions that use `relation` to end.
        sleep, // pg_sleep.
        commit,
    };

    Kind kind = Kind::lock;
    Oid relation = 0; // Zero for an advisory lock.
    LockMode mode = LockMode::access_exclusive;
    std::string name = {}; // The relation's as the statement began, with its schema.
    std::uint64_t advisory_key = 0;
    LockScope scope = LockScope::transaction;
    Duration time{};
};

// Indexes, by what an entry costs.
struct IndexMix {
    std::uint32_t plain = 0;    // B-trees of numbers, times and the like.
    std::uint32_t collated = 0; // B-trees of text.
    std::uint32_t other = 0;

    std::uint32_t count() const { return plain + collated + other; }
};

// What a statement does to the rows of one table.
struct TableWork {
    Oid table = 0;
    std::uint32_t scans = 0; // Beside those that a rewrite and index builds make.
    bool checks_foreign_key = false;
    bool is_rewritten = false;
    bool is_emptied = false;
    bool is_updated = false; // Or its rows are deleted.
    bool is_filled = false;  // With the rows that the statement reads, if it reads any.
    IndexMix built = {};
    IndexMix indexes = {};           // All that it has.
    std::uint32_t triggers = 0;      // For each row, the user's own.
    std::uint64_t rows_inserted = 0; // Even here, as from generate_series.
    // The work is a foreign key's, for each row that is deleted from this other table. It has a
    // scan if the key has no index.
    Oid referenced = 0;
    std::string null_column = {}; // It is added as NOT NULL, and an old row would have no value.
};

struct TracedStatement {
    sql::PsqlCommand command;
    std::size_t origin = 0; // The command that it is, or that \gexec made it from.
    // A lock is left out if the transaction has it already, or the statement one that stops as
    // much.
    std::vector<TracedStep> actions = {};
    std::vector<TableWork> work = {};
    std::optional<double> most_rows = {}; // That it writes, if it says.
    bool sorts_table = false;             // It must read every row to find those few.
    Duration lock_timeout{};
    Duration statement_timeout{};
    std::size_t lock_entries = 0; // Of the lock table, that its transaction has by its end.
    bool ends_transaction = false;
    bool commits_inside = false;
    bool has_writing_trigger = false; // For each row that it changes.

    // For writing a safer form.
    std::string newest_constraint = {}; // After an ALTER TABLE that adds one.
    std::string integer_key = {};       // The one column of a written table's primary key.
};

struct Trace {
    unsigned release = 0;
    Catalog schema;        // With every relation that there ever was, as it first appeared.
    Oid first_new_oid = 0; // From here on, the migration made them.
    std::vector<TracedStatement> statements;
    std::vector<std::string> notes;
};

// The message has the file, the line and the server's words.
struct StatementFailed : InputError {
    StatementFailed(const std::string& message, std::size_t command)
        : InputError(message), origin(command) {}
    std::size_t origin;
};

// The server lasts as long as this does.
class Tracer {
public:
    // Prefers a server of `release`. Throws InputError.
    Tracer(const std::vector<sql::PsqlCommand>& schema, unsigned release);
    ~Tracer();

    // Each call starts from the schema as it was given.
    Trace trace(const std::vector<sql::PsqlCommand>& commands);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}
