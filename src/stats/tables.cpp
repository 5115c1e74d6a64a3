#include "tables.hpp"

#include "pgcontend/config/words.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend {
namespace {

using Cell = Table::Cell;

Cell integer(std::integral auto value) {
    return static_cast<std::int64_t>(value);
}

Cell word(std::string_view text) {
    return text.empty() ? Cell() : Cell(std::string(text));
}

std::string_view name_of(BackendState state) {
    constexpr std::array names{"starting", "idle", "active", "stopped"};
    return names.at(static_cast<std::size_t>(state));
}

// The columns of pg_locks that say what is locked.
struct LockedObject {
    Cell database, relation, page, virtualxid, transactionid, classid, objid;
};

LockedObject identify(const LockTag& tag) {
    LockedObject object;
    switch (tag.type) {
    case LockTagType::page:
        object.page = integer(tag.field3);
        [[fallthrough]];
    case LockTagType::relation:
        object.database = integer(tag.database());
        object.relation = integer(tag.relation_oid());
        break;
    case LockTagType::transaction:
        object.transactionid = integer(tag.field1);
        break;
    case LockTagType::virtual_transaction:
        object.virtualxid = fmt::format("{}/{}", tag.field1, tag.field2);
        break;
    case LockTagType::object:
    case LockTagType::advisory:
        object.database = integer(tag.database());
        object.classid = integer(tag.field2);
        object.objid = integer(tag.field3);
        break;
    }
    return object;
}

std::string cell_text(const Cell& cell) {
    if (!cell) return "";
    if (const auto* flag = std::get_if<bool>(&*cell)) return *flag ? "t" : "f";
    if (const auto* real = std::get_if<double>(&*cell)) return fmt::format("{:.3f}", *real);
    return printable(to_text(*cell));
}

bool is_number(const Cell& cell) {
    return cell &&
           (std::holds_alternative<std::int64_t>(*cell) || std::holds_alternative<double>(*cell));
}

}

Table backend_table(const Snapshot& snapshot) {
    Table table{{"slot", "pid", "state", "wait_event_type", "wait_event", "group", "transactions"},
                {}};
    const std::vector<GroupLabel>& groups = snapshot.so_far.groups;
    for (const BackendStatus& backend : snapshot.backends) {
        const WaitEventName& wait = name(backend.wait_event);
        table.rows.push_back({
            integer(backend.slot),
            integer(backend.pid),
            word(name_of(backend.state)),
            word(wait.type),
            word(wait.event),
            backend.group < groups.size() ? word(groups[backend.group].name) : Cell(),
            integer(backend.commits),
        });
    }
    return table;
}

Table lock_table(const Snapshot& snapshot) {
    Table table{{"locktype", "database", "relation", "page", "virtualxid", "transactionid",
                 "classid", "objid", "pid", "mode", "granted", "fastpath"},
                {}};
    for (const LockStatus& lock : snapshot.locks) {
        const LockedObject object = identify(lock.tag);
        const bool known = lock.slot < snapshot.backends.size();
        table.rows.push_back({
            word(name(lock.tag.type)),
            object.database,
            object.relation,
            object.page,
            object.virtualxid,
            object.transactionid,
            object.classid,
            object.objid,
            known ? integer(snapshot.backends[lock.slot].pid) : Cell(),
            word(name(lock.mode)),
            lock.granted,
            lock.fastpath,
        });
    }
    return table;
}

Table buffer_table(const Snapshot& snapshot) {
    Table table{{"relation", "buffers", "pinned", "dirty", "usagecount_avg"}, {}};
    for (const RelationBuffers& held : snapshot.buffers)
        table.rows.push_back({integer(held.relation), integer(held.buffers), integer(held.pinned),
                              integer(held.dirty), quotient(held.usage_sum, held.buffers)});
    return table;
}

Table partition_table(const std::vector<PartitionCounters>& partitions) {
    Table table{{"partition", "acquisitions", "waits", "wait_ms"}, {}};
    for (const PartitionCounters& partition : partitions)
        table.rows.push_back({integer(table.rows.size()), integer(partition.acquisitions),
                              integer(partition.waits.count),
                              to_milliseconds(partition.waits.time)});
    return table;
}

std::string render_text(const Table& table) {
    std::vector<std::size_t> widths;
    for (const std::string_view column : table.columns)
        widths.push_back(column.size());
    for (const auto& row : table.rows)
        for (std::size_t i = 0; i < row.size(); ++i)
            widths[i] = std::max(widths[i], cell_text(row[i]).size());

    std::string text;
    const auto add_line = [&](char separator, const auto& cell_at) {
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (i > 0) text += separator;
            text += cell_at(i);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    };
    add_line('|',
             [&](std::size_t i) { return fmt::format(" {:^{}} ", table.columns[i], widths[i]); });
    add_line('+', [&](std::size_t i) { return std::string(widths[i] + 2, '-'); });
    for (const auto& row : table.rows)
        add_line('|', [&](std::size_t i) {
            return is_number(row[i]) ? fmt::format(" {:>{}} ", cell_text(row[i]), widths[i])
                                     : fmt::format(" {:<{}} ", cell_text(row[i]), widths[i]);
        });
    return text + fmt::format("({})\n", counted(table.rows.size(), "row", "rows"));
}

}
