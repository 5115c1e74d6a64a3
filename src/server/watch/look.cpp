#include "look.hpp"

#include "pgcontend/config/values.hpp"
#include "visit.hpp"

#include <fmt/core.h>

#include <charconv>
#include <unordered_set>

namespace pgcontend::server {
namespace {

// Called in the select list, the function hands over its rows one by one; in FROM, a million would
// go through a temporary file. Grouping them spares the network.
// The function copies the locks before its first row. That row runs the subquery, which has the
// server copy pg_stat_activity anew, so few sessions have moved on between the two copies.
constexpr const char* all_locks_query = R"(
SELECT (l).pid, (l).locktype, (l).database, (l).mode, (l).granted, (l).fastpath,
       array_agg(coalesce((l).relation::int8, (l).classid::int8 << 32 | (l).objid::int8,
                          (l).transactionid::text::int8, 0))
FROM (SELECT pg_lock_status() AS l OFFSET 0) locks
WHERE (l).mode <> 'SIReadLock'
      AND ((l).pid IS NULL OR (SELECT pg_stat_clear_snapshot() IS NOT NULL
                                      AND EXISTS (SELECT FROM pg_stat_get_activity(pg_backend_pid()))))
GROUP BY 1, 2, 3, 4, 5, 6)";

// "{1,2,3}".
std::vector<std::uint64_t> ids_in(const std::string& array) {
    std::vector<std::uint64_t> ids;
    const char* const end = array.data() + array.size();
    for (const char* at = array.data(); end - at > 1;) {
        std::int64_t id = 0;
        at = std::from_chars(at + 1, end, id).ptr;
        ids.push_back(static_cast<std::uint64_t>(id));
    }
    return ids;
}

// A lock's identity, near enough for counting.
std::uint64_t tag_of(const std::string& locktype, Oid database, std::uint64_t id) {
    return std::hash<std::string>{}(locktype) * (database + 1) + id;
}

struct SessionLocks {
    observe::Holder holder;
    observe::LockSet locks;
    std::unordered_set<std::uint64_t> in_main_table; // All its modes on one share a PROCLOCK.
};

}

std::string look_statements() {
    return fmt::format("{0}{1}; SELECT {2}{1};", all_locks_query, own_query_mark,
                       epoch_of("clock_timestamp()"));
}

observe::Look read_look(const Rows& rows, Oid database, Numbering& numbering) {
    std::map<observe::Pid, SessionLocks> sessions;
    std::unordered_set<std::uint64_t> objects;
    for (int row = 0; row < rows.size(); ++row) {
        SessionLocks& session = sessions[rows.oid(row, 0)];
        const std::string locktype = rows.text(row, 1);
        const LockMode mode = parse_lock_mode(rows.text(row, 3));
        const bool is_granted = rows.flag(row, 4);
        const bool is_fast = rows.flag(row, 5);
        const bool is_ours = rows.oid(row, 2) == database;

        for (const std::uint64_t id : ids_in(rows.text(row, 6))) {
            if (!is_fast) {
                const std::uint64_t tag = tag_of(locktype, rows.oid(row, 2), id);
                objects.insert(tag);
                session.in_main_table.insert(tag);
            }
            if (!is_ours) continue;
            if (locktype == "tuple") {
                session.holder.queued_on = static_cast<Oid>(id);
                session.holder.queued_in = mode;
            }
            // A catalog is locked for a moment, to fill a cache.
            observe::Hold hold{LockTagType::relation, mode, static_cast<Oid>(id), is_fast};
            if (locktype == "advisory")
                hold = {LockTagType::advisory, mode, numbering.advisory_key(id)};
            else if (locktype != "relation" || id < first_user_oid)
                continue;
            if (is_granted)
                session.locks.push_back(hold);
            else
                session.holder.awaited = hold;
        }
    }

    observe::Look look;
    look.objects = objects.size();
    for (auto& [pid, session] : sessions) {
        look.holds += session.in_main_table.size();
        session.holder.pid = pid;
        session.holder.locks = static_cast<std::uint32_t>(session.in_main_table.size());
        session.holder.lock_set = numbering.lock_set(std::move(session.locks));
        look.holders.push_back(session.holder);
    }
    return look;
}

}
