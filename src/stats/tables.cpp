#include "tables.hpp"

#include "pgcontend/observe/blocking.hpp"
#include "pgcontend/output/wording.hpp"

#include <fmt/core.h>
#include <fmt/format.h>
#include <map>
#include <set>

namespace pgcontend {
namespace {

using Cell = output::Json;

Cell word(std::string_view text) {
    return text.empty() ? Cell() : text;
}

std::string_view name_of(BackendState state) {
    constexpr std::array names{"starting", "idle", "active", "stopped"};
    return names.at(static_cast<std::size_t>(state));
}

// The columns of pg_locks that say what is locked.
struct LockedObject {
    Cell database, relation, page, tuple, virtualxid, transactionid, classid, objid;
};

LockedObject identify(const LockTag& tag) {
    LockedObject object;
    switch (tag.type) {
    case LockTagType::tuple:
        object.tuple = tag.field4;
        [[fallthrough]];
    case LockTagType::page:
        object.page = tag.field3;
        [[fallthrough]];
    case LockTagType::relation:
        object.database = tag.database();
        object.relation = tag.relation_oid();
        break;
    case LockTagType::transaction:
        object.transactionid = tag.field1;
        break;
    case LockTagType::virtual_transaction:
        object.virtualxid = fmt::format("{}/{}", tag.field1, tag.field2);
        break;
    case LockTagType::object:
    case LockTagType::advisory:
        object.database = tag.database();
        object.classid = tag.field2;
        object.objid = tag.field3;
        break;
    }
    return object;
}

}

output::Table backend_table(const Snapshot& snapshot) {
    output::Table table{"Backends",
                        {"slot", "pid", "state", "wait_event_type", "wait_event", "group",
                         "transactions", "blocked_by"}};
    const std::vector<GroupLabel>& groups = snapshot.so_far.groups;
    std::map<std::uint32_t, std::string> blockers; // As pg_blocking_pids() would list them.
    for (const observe::Blocked& blocked : observe::find_blocked(snapshot.locks)) {
        std::set<std::int32_t> pids;
        for (const observe::Blocker& blocker : blocked.blockers)
            if (blocker.who < snapshot.backends.size())
                pids.insert(snapshot.backends[blocker.who].pid);
        blockers[blocked.request.slot] = fmt::format("{{{}}}", fmt::join(pids, ","));
    }
    for (const BackendStatus& backend : snapshot.backends) {
        const WaitEventName& wait = name(backend.wait_event);
        table.rows.push_back({
            backend.slot,
            backend.pid,
            name_of(backend.state),
            word(wait.type),
            word(wait.in_release(snapshot.so_far.settings.release)),
            backend.group < groups.size() ? word(groups[backend.group].name) : Cell(),
            backend.commits,
            word(blockers[backend.slot]),
        });
    }
    return table;
}

output::Table lock_table(const Snapshot& snapshot) {
    output::Table table{"Locks",
                        {"locktype", "database", "relation", "page", "tuple", "virtualxid",
                         "transactionid", "classid", "objid", "pid", "mode", "granted",
                         "fastpath"}};
    for (const LockStatus& lock : snapshot.locks) {
        const LockedObject object = identify(lock.tag);
        const bool known = lock.slot < snapshot.backends.size();
        table.rows.push_back({
            name(lock.tag.type),
            object.database,
            object.relation,
            object.page,
            object.tuple,
            object.virtualxid,
            object.transactionid,
            object.classid,
            object.objid,
            known ? snapshot.backends[lock.slot].pid : Cell(),
            name(lock.mode),
            lock.granted,
            lock.fastpath,
        });
    }
    return table;
}

output::Table buffer_table(const Snapshot& snapshot) {
    output::Table table{
        "Buffers",
        {"relation", "buffers", "pinned", "dirty", {"usagecount_avg", output::decimals<3>}}};
    for (const RelationBuffers& held : snapshot.buffers)
        table.rows.push_back({held.relation, held.buffers, held.pinned, held.dirty,
                              quotient(held.usage_sum, held.buffers)});
    return table;
}

output::Table partition_table(const std::string& of,
                              const std::vector<PartitionCounters>& partitions) {
    output::Table table{of + " partitions",
                        {"partition", "acquisitions", "waits", {"wait_ms", output::decimals<3>}}};
    for (const PartitionCounters& partition : partitions)
        table.rows.push_back({table.rows.size(), partition.acquisitions, partition.waits.count,
                              to_milliseconds(partition.waits.time)});
    return table;
}

}
