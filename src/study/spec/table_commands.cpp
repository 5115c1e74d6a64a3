#include "table_commands.hpp"

#include "bounds.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {

using enum LockMode;

void require_granted(LockManager& locks, LockResult result, std::string_view table) {
    switch (result) {
    case LockResult::granted:
        return;
    case LockResult::not_available:
        throw SqlError{fmt::format("could not obtain lock on relation \"{}\"", table)};
    case LockResult::timed_out:
        throw SqlError{fmt::format("canceling statement due to {} timeout",
                                   now() >= locks.timeouts().until ? "statement" : "lock")};
    case LockResult::deadlock:
        throw SqlError{"deadlock detected"};
    case LockResult::out_of_shared_memory:
        throw SqlError{"out of shared memory"};
    case LockResult::interrupted:
        throw SqlError{"canceling statement due to user request"};
    }
}

Writer current_writer(Session& session) {
    require_granted(session.locks, session.xact.assign_id());
    return {session.xact.id(), session.xact.top_id()};
}

// To meet the same id again means that its savepoint was released, and its lock with it.
void await_writer(Session& session, const Writer& writer, Xid& last_awaited) {
    const bool is_released = std::exchange(last_awaited, writer.id) == writer.id;
    require_granted(session.locks, session.xact.await(is_released ? writer.top_id : writer.id));
}

// Zero only if the server would find no relation either.
Oid TableCommands::find(const std::string& name) const {
    const Oid oid = catalog_.find(name);
    if (oid == 0 && heaps_.is_reserved(name, catalog_))
        throw InputError(
            fmt::format("{} may be a system catalog, an index or a sequence, which are "
                        "not simulated; use a table of another name",
                        in_quotes(name)));
    return oid;
}

void TableCommands::acquire(const LockRequest& request, const std::string& table) {
    jitter_.delay();
    require_granted(session_.locks, session_.locks.acquire(request), table);
}

bool TableCommands::lock_if_it_survives(Oid oid, LockMode mode, bool nowait) {
    if (!catalog_.sees(oid)) return false;
    const Relation table = catalog_.all().relation(oid); // A copy, which outlasts the wait.
    acquire({LockTag::relation(oid), mode, LockScope::transaction, nowait, table.parent},
            table.name);
    if (catalog_.sees(oid)) return true;
    unlock(oid, mode);
    return false;
}

bool TableCommands::lock(Oid relation) {
    return lock_if_it_survives(relation, access_exclusive, false);
}

void TableCommands::lock_type(Oid type) {
    acquire({LockTag::object(pg_type_oid, type), access_exclusive});
}

// RangeVarGetRelidExtended. After a wait the name may mean another table, or none.
Oid TableCommands::lock_existing(const std::string& name, LockMode mode, bool nowait) {
    while (const Oid oid = find(name))
        if (lock_if_it_survives(oid, mode, nowait)) return oid;
    throw SqlError{fmt::format("relation \"{}\" does not exist", name)};
}

void TableCommands::execute(const LockTables& lock) {
    for (const LockTables::Target& target : lock.targets) {
        const Oid oid = lock_existing(target.name, lock.mode, lock.nowait);
        for (const Oid member :
             catalog_.visible(sql::locked_by_lock_table(catalog_.all(), oid, target.only)))
            if (member != oid) lock_if_it_survives(member, lock.mode, lock.nowait);
    }
}

Oid TableCommands::execute(const CreateTable& create) {
    const std::string exists = fmt::format("relation \"{}\" already exists", create.name);
    if (create.if_not_exists && find(create.name) != 0) {
        connection_.reply(Message::Kind::notice, fmt::format("NOTICE:  {}, skipping", exists));
        return 0;
    }
    const Oid parent =
        create.parent.empty() ? 0 : lock_existing(create.parent, access_exclusive, false);
    if (find(create.name) != 0) throw SqlError{exists};
    const Writer writer = current_writer(session_);
    await_rival_creators(create.name);

    const Oid oid = catalog_.create(create, parent, writer);
    lock(oid);
    if (parent != 0)
        sql::add_partition(catalog_.all(), parent, *this, [&] { check_bound(catalog_, oid); });
    return oid;
}

// A catalog's unique index makes the second creator of a name wait for the first's transaction.
void TableCommands::await_rival_creators(const std::string& name) {
    Xid last_awaited = 0;
    while (const Writer rival = catalog_.being_created_by_another(name)) {
        jitter_.delay();
        await_writer(session_, rival, last_awaited);
        if (find(name) != 0)
            throw SqlError{
                "duplicate key value violates unique constraint \"pg_type_typname_nsp_index\""};
    }
}

void TableCommands::execute(const DropTable& drop) {
    sql::Oids tables;
    for (const std::string& name : drop.names) {
        const std::string missing = fmt::format("table \"{}\" does not exist", name);
        Oid oid = find(name);
        while (oid != 0 && !sql::lock_to_drop(catalog_.all(), oid, *this))
            oid = find(name);
        if (oid != 0)
            tables.push_back(oid);
        else if (drop.if_exists)
            connection_.reply(Message::Kind::notice, fmt::format("NOTICE:  {}, skipping", missing));
        else
            throw SqlError{missing};
    }
    sql::drop_tables(catalog_.all(), tables, *this);
}

}
