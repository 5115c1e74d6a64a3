#pragma once

#include "pgcontend/backend/session.hpp"
#include "table_commands.hpp"

namespace pgcontend::spec {

// A backend that serves queries: transaction blocks, savepoints and settings over the lock manager.
class SqlBackend {
public:
    SqlBackend(Cluster& cluster, Slot slot, SharedCatalog& tables, Jitter& jitter);

    // The body of its fiber. Returns when the client disconnects.
    void serve();
    void cancel() { session_.waiter.own().interrupt(); }

    Connection connection;

private:
    // Several statements in one query make an implicit block.
    enum class Block : std::uint8_t { none, single, implicit, open, failed };

    struct Timeouts {
        LockTimeouts current;
        LockTimeouts after_commit;
    };
    // The transaction, or a savepoint: what a rollback returns to.
    struct Level {
        std::string_view name;
        std::size_t catalog_mark;
        Timeouts timeouts;
    };

    void run(const Query& query);
    void run(const Statement& statement, bool is_alone);
    void execute(const Begin&);
    void execute(const Commit&);
    void execute(const Rollback&);
    void execute(const Savepoint& savepoint);
    void execute(const Release& release);
    void execute(const RollbackTo& rollback);
    void execute(const SetTimeout& set);
    void execute(const LockTables& lock);
    void execute(const CreateTable& create) { tables_.execute(create); }
    void execute(const DropTable& drop) { tables_.execute(drop); }

    bool is_in_block() const { return block_ == Block::open || block_ == Block::failed; }
    void require_block(std::string_view command) const;
    std::size_t level_named(const std::string& name) const;
    void push_level(std::string_view name);
    void restart_level(std::size_t level);
    void commit();
    void abort();
    void fail();
    void warn(std::string_view text);

    Session session_;
    Jitter& jitter_;
    CatalogView catalog_;
    TableCommands tables_;
    const LockTimeouts defaults_;
    Timeouts timeouts_;
    Block block_ = Block::none;
    std::vector<Level> levels_;
};

}
