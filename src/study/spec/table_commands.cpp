#include "table_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pgcontend::spec {

using enum LockMode;

void require_granted(LockResult result, std::string_view table) {
    switch (result) {
    case LockResult::granted:
        return;
    case LockResult::not_available:
        throw SqlError{fmt::format("could not obtain lock on relation \"{}\"", table)};
    case LockResult::timed_out:
        throw SqlError{"canceling statement due to lock timeout"};
    case LockResult::deadlock:
        throw SqlError{"deadlock detected"};
    case LockResult::out_of_shared_memory:
        throw SqlError{"out of shared memory"};
    case LockResult::interrupted:
        throw SqlError{"canceling statement due to user request"};
    }
}

void TableCommands::acquire(const LockRequest& request, std::string_view table) {
    jitter_.delay();
    require_granted(locks_.acquire(request), table);
}

bool TableCommands::lock_if_it_survives(Oid oid, LockMode mode, bool nowait) {
    const Table* const table = catalog_.find(oid);
    if (table == nullptr) return false;
    acquire({LockTag::relation(oid), mode, LockScope::transaction, nowait, table->parent},
            table->name());
    if (catalog_.find(oid) != nullptr) return true;
    locks_.release(LockTag::relation(oid), mode);
    return false;
}

// RangeVarGetRelidExtended. After a wait the name may mean another table, or none.
Oid TableCommands::lock_by_name(const std::string& name, LockMode mode, bool nowait,
                                bool parent_first) {
    while (const Oid oid = catalog_.find(name)) {
        const Oid parent = parent_first ? catalog_.find(oid)->parent : 0;
        if (parent != 0 && !lock_if_it_survives(parent, mode)) continue;
        if (lock_if_it_survives(oid, mode, nowait)) return oid;
        if (parent != 0) locks_.release(LockTag::relation(parent), mode);
    }
    return 0;
}

Oid TableCommands::lock_existing(const std::string& name, LockMode mode, bool nowait) {
    if (const Oid oid = lock_by_name(name, mode, nowait, false)) return oid;
    throw SqlError{fmt::format("relation \"{}\" does not exist", name)};
}

void TableCommands::execute(const LockTables& lock) {
    for (const LockTables::Target& target : lock.targets) {
        const Oid oid = lock_existing(target.name, lock.mode, lock.nowait);
        if (target.only) continue;
        for (const Oid member : catalog_.family_of(oid))
            if (member != oid) lock_if_it_survives(member, lock.mode, lock.nowait);
    }
}

void TableCommands::execute(const CreateTable& create) {
    const std::string exists = fmt::format("relation \"{}\" already exists", create.name);
    if (create.if_not_exists && catalog_.find(create.name) != 0) {
        connection_.reply(Message::Kind::notice, fmt::format("NOTICE:  {}, skipping", exists));
        return;
    }
    const Oid parent =
        create.parent.empty() ? 0 : lock_existing(create.parent, access_exclusive, false);
    if (catalog_.find(create.name) != 0) throw SqlError{exists};
    await_rival_creators(create.name);

    const Table& table = catalog_.create(create, parent);
    acquire({LockTag::transaction(table.oid), exclusive});
    lock_if_it_survives(table.oid, access_exclusive);
    if (parent == 0) return;
    // The default partition is searched for rows that now belong elsewhere.
    const std::vector<Oid> searched = catalog_.family_of(catalog_.default_partition_of(parent));
    lock_if_it_survives(searched.front(), access_exclusive);
    catalog_.check_bound(table);
    for (const Oid member : searched)
        lock_if_it_survives(member, access_exclusive);
}

// A catalog's unique index makes the second creator of a name wait for the first's transaction,
// whose id is here the new table's OID.
void TableCommands::await_rival_creators(const std::string& name) {
    while (const Oid rival = catalog_.being_created_by_another(name)) {
        acquire({LockTag::transaction(rival), share});
        locks_.release(LockTag::transaction(rival), share);
        if (catalog_.find(name) != 0)
            throw SqlError{
                "duplicate key value violates unique constraint \"pg_type_typname_nsp_index\""};
    }
}

void TableCommands::execute(const DropTable& drop) {
    std::vector<Oid> unsearched;
    for (const std::string& name : drop.names) {
        const std::string missing = fmt::format("table \"{}\" does not exist", name);
        if (const Oid oid = lock_by_name(name, access_exclusive, false, true))
            unsearched.push_back(oid);
        else if (drop.if_exists)
            connection_.reply(Message::Kind::notice, fmt::format("NOTICE:  {}, skipping", missing));
        else
            throw SqlError{missing};
    }

    // A table's partitions are all locked, oldest first, and then searched, newest first.
    std::ranges::reverse(unsearched);
    std::set<Oid> doomed;
    while (!unsearched.empty()) {
        const Oid oid = unsearched.back();
        unsearched.pop_back();
        if (!doomed.insert(oid).second) continue;
        for (const Oid partition : catalog_.partitions_of(oid))
            if (lock_if_it_survives(partition, access_exclusive)) unsearched.push_back(partition);
    }
    // The default partition inherits the keys of a dropped one.
    for (const Oid oid : doomed)
        if (const Oid parent = catalog_.find(oid)->parent; !doomed.contains(parent))
            lock_if_it_survives(catalog_.default_partition_of(parent), access_exclusive);
    for (const Oid oid : doomed)
        catalog_.drop(oid);
}

}
