#pragma once

#include "definitions.hpp"
#include "row_commands.hpp"

namespace pgcontend::spec {

// What the backends share outside the kernel.
struct Database {
    SharedCatalog catalog;
    SharedHeaps heaps;
    std::size_t connections = 0;
    std::optional<std::string> refusal; // Of the first statement that could not be simulated.
};

// A backend that serves queries: transaction blocks, savepoints and settings over the lock manager.
class SqlBackend {
public:
    SqlBackend(Cluster& cluster, Slot slot, Database& database, Jitter& jitter, bool is_session);

    // The body of its fiber. Returns when the client disconnects.
    void serve();
    void cancel() { session_.waiter.own().interrupt(); }
    bool is_in_failed_block() const { return block_ == Block::failed; }

    Connection connection;

private:
    // Several statements in one query make an implicit block.
    enum class Block : std::uint8_t { none, single, implicit, open, failed };

    using Durations = std::array<Duration, 3>; // By SetTimeout::Which.
    struct Timeouts {
        Durations current;
        Durations after_commit;
    };
    // The transaction, or a savepoint: what a rollback returns to.
    struct Level {
        std::string_view name;
        std::size_t catalog_mark;
        std::size_t heap_mark;
        Timeouts timeouts;
    };

    void run(const Query& query);
    void run(const Statement& statement, bool is_alone);
    void execute(const Begin& begin);
    void execute(const Commit&);
    void execute(const Rollback&);
    void execute(const Savepoint& savepoint);
    void execute(const Release& release);
    void execute(const RollbackTo& rollback);
    void execute(const SetTimeout& set);
    void execute(const LockTables& lock);
    void execute(const CreateTable& create) { definitions_.execute(create); }
    void execute(const CreateIndex& create) { definitions_.execute(create); }
    void execute(const DropTable& drop) { definitions_.execute(drop); }
    void execute(const Select& select);
    void execute(const Insert& insert) { rows_.execute(insert); }
    void execute(const Update& update) { rows_.execute(update); }
    void execute(const Delete& removal) { rows_.execute(removal); }
    bool is_in_block() const { return block_ == Block::open || block_ == Block::failed; }
    void require_block(std::string_view command) const;
    std::size_t level_named(const std::string& name) const;
    void push_level(std::string_view name);
    void restart_level(std::size_t level);
    void commit();
    void abort();
    void end(Ending ending);
    void fail();
    void warn(std::string_view text);

    Session session_;
    Database& database_;
    Jitter& jitter_;
    CatalogView catalog_;
    TableCommands tables_;
    HeapAccess access_;
    AdvisoryLocks advisory_;
    Definitions definitions_;
    RowCommands rows_;
    std::string printed_rows_; // Of the statement in hand.
    const Durations defaults_;
    Timeouts timeouts_;
    Block block_ = Block::none;
    std::vector<Level> levels_;
};

}
