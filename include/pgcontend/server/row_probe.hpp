// Finds the rows that statements lock or change, by the transaction ids that those rows bear.
#pragma once

#include "pgcontend/server/explain.hpp"
#include "pgcontend/server/row_touch.hpp"
#include "pgcontend/server/sandbox.hpp"

namespace pgcontend::server {

class RowProbe {
public:
    // A larger table is not scanned, so only a plan can tell its rows.
    static constexpr std::uint64_t max_pages = 20'000;

    RowProbe(Sandbox& sandbox, const Catalog& catalog) : sandbox_(sandbox), catalog_(catalog) {}

    // Runs `query`, which is the script's command of that index, and notes its rows.
    Rows watch(std::size_t index, const sql::Command& command, const sql::Query& query);
    // Notes what the plan shows of a statement that is not run.
    void infer(std::size_t index, const sql::Command& command, const Plan& plan);
    // All that was noted since the last call, in the order of locking. Call it after the rewind,
    // which brings back the row versions that were replaced.
    std::vector<RowTouch> finish();
    void forget() { notes_.clear(); }

    // Has the server cancel `query` after `time`, and undoes it. Returns how many rows of each
    // table it had locked or changed by then.
    std::map<Oid, std::size_t> cut_short(const sql::Query& query, Duration time);

private:
    // A transaction id, as its distance from the sandbox's own.
    using Id = std::int64_t;

    struct Column {
        std::string name;
        std::size_t number = 0;
    };
    struct Table {
        std::string name; // For SQL.
        bool can_scan = false;
        bool can_lock = false;
        std::vector<Column> key;         // The primary key, or else some unique one.
        std::vector<Column> given_key;   // One without defaults, on which inserts could meet.
        std::vector<Column> all_uniques; // To change any of these is to lock FOR UPDATE.
    };
    struct Counts {
        std::uint64_t inserted = 0, updated = 0, deleted = 0, fetched = 0;
    };
    struct Version {
        std::string ctid;
        RowKey key;
        std::string uniques;
        std::uint32_t xmax = 0;
        std::uint32_t command_id = 0;
        bool is_new = false;
        bool bears_plain_id = false; // Its xmax is one of the ids sought, and not a MultiXact.
    };
    // What one statement did to one table.
    struct Note {
        RowTouch common; // What its touches share.
        Oid leaf = 0;
        Counts counts = {};
        Id first = 0, end = 0; // The statement's ids are among these.
        std::uint32_t first_multixact = 0;
        std::vector<Version> made = {};
        std::vector<RowTouch> touches = {};
        bool was_scanned = false;
    };
    enum class Status : std::uint8_t { running, aborted };
    // The strongest lock that the ids sought have in each MultiXact.
    using MultiXacts = std::map<std::uint32_t, RowMode>;

    template <class Look>
    bool aside(Look look);
    const Table& table(Oid oid);
    std::map<Oid, Counts> counters();
    Id newest_id();
    Id first_unfinished_id();
    std::uint32_t next_multixact();
    std::string is_sought(std::string_view id, const Note& note, Status status) const;
    MultiXacts multixacts(const Note& note, Status status);
    std::vector<Version> scan(const Note& note, Status status);

    Note new_note(std::size_t index, const sql::Command& command, Oid leaf, bool inserts);
    void find_rows(Note& note);
    void find_modes(Note& note, const std::vector<Version>& locked);
    static RowKey planned_key(const PlannedRows& rows, const std::vector<Column>& columns);
    void take_from_plan(Note& note, const sql::Command& command, const Plan& plan);
    void add_writes(Note& note);

    Sandbox& sandbox_;
    const Catalog& catalog_;
    std::map<Oid, Table> tables_;
    std::optional<std::uint64_t> own_id_; // With its epoch.
    Id last_id_ = 0;                      // Of the last statement that had one.
    std::vector<Note> notes_;
};

}
