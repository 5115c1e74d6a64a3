#pragma once

#include "connection.hpp"
#include "heap.hpp"
#include "pgcontend/backend/session.hpp"
#include "pgcontend/sql/locks.hpp"

namespace pgcontend::spec {

// The statements that lock tables, by the rules in sql/locks.hpp. They throw SqlError.
class TableCommands : private sql::DdlLocks {
public:
    TableCommands(Session& session, CatalogView& catalog, const SharedHeaps& heaps,
                  Connection& connection, Jitter& jitter)
        : session_(session), catalog_(catalog), heaps_(heaps), connection_(connection),
          jitter_(jitter) {}

    void execute(const LockTables& lock);
    // Zero if IF NOT EXISTS found a table.
    Oid execute(const CreateTable& create);
    void execute(const DropTable& drop);

    Oid lock_existing(const std::string& name, LockMode mode, bool nowait = false);
    bool lock_if_it_survives(Oid oid, LockMode mode, bool nowait = false);
    bool lock(Oid relation) override;
    void unlock(Oid oid, LockMode mode) { session_.locks.release(LockTag::relation(oid), mode); }

private:
    void unlock(Oid relation) override { unlock(relation, LockMode::access_exclusive); }
    void lock_type(Oid type) override;
    void dropped(Oid relation) override { catalog_.drop(relation); }

    Oid find(const std::string& name) const;
    void acquire(const LockRequest& request, const std::string& table = {});
    void await_rival_creators(const std::string& name);

    Session& session_;
    CatalogView& catalog_;
    const SharedHeaps& heaps_;
    Connection& connection_;
    Jitter& jitter_;
};

// Throws the error that the server gives for any result but `granted`.
void require_granted(LockManager& locks, LockResult result, std::string_view table = {});

// Gives the transaction an id, if it has none.
Writer current_writer(Session& session);
// XactLockTableWait, for a caller that then looks again. `last_awaited` is zero at first.
void await_writer(Session& session, const Writer& writer, Xid& last_awaited);

}
