#pragma once

#include "catalog.hpp"
#include "connection.hpp"
#include "pgcontend/lock/lock_manager.hpp"

namespace pgcontend::spec {

// The statements that lock tables, each taking its locks in PostgreSQL's order. They throw
// SqlError.
class TableCommands {
public:
    TableCommands(LockManager& locks, Catalog& catalog, Connection& connection, Jitter& jitter)
        : locks_(locks), catalog_(catalog), connection_(connection), jitter_(jitter) {}

    void execute(const LockTables& lock);
    void execute(const CreateTable& create);
    void execute(const DropTable& drop);

private:
    void acquire(const LockRequest& request, std::string_view table = {});
    bool lock_if_it_survives(Oid oid, LockMode mode, bool nowait = false);
    Oid lock_by_name(const std::string& name, LockMode mode, bool nowait, bool parent_first);
    Oid lock_existing(const std::string& name, LockMode mode, bool nowait);
    void await_rival_creators(const std::string& name);

    LockManager& locks_;
    Catalog& catalog_;
    Connection& connection_;
    Jitter& jitter_;
};

// Throws the error that the server gives for any result but `granted`.
void require_granted(LockResult result, std::string_view table = {});

}
