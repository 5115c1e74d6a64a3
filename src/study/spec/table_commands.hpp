#pragma once

#include "connection.hpp"
#include "pgcontend/lock/lock_manager.hpp"
#include "pgcontend/sql/locks.hpp"
#include "visibility.hpp"

namespace pgcontend::spec {

// The statements that lock tables, by the rules in sql/locks.hpp. They throw SqlError.
class TableCommands : private sql::DdlLocks {
public:
    TableCommands(LockManager& locks, CatalogView& catalog, Connection& connection, Jitter& jitter)
        : locks_(locks), catalog_(catalog), connection_(connection), jitter_(jitter) {}

    void execute(const LockTables& lock);
    void execute(const CreateTable& create);
    void execute(const DropTable& drop);

private:
    bool lock(Oid relation) override;
    void unlock(Oid relation) override;
    void lock_type(Oid type) override;
    void dropped(Oid relation) override { catalog_.drop(relation); }

    void acquire(const LockRequest& request, const std::string& table = {});
    bool lock_if_it_survives(Oid oid, LockMode mode, bool nowait);
    Oid lock_existing(const std::string& name, LockMode mode, bool nowait);
    void await_rival_creators(const std::string& name);

    LockManager& locks_;
    CatalogView& catalog_;
    Connection& connection_;
    Jitter& jitter_;
};

// Throws the error that the server gives for any result but `granted`.
void require_granted(LockResult result, std::string_view table = {});

}
