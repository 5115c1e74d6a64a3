#pragma once

#include "pgcontend/catalog/oid.hpp"
#include "pgcontend/lwlock/lwlock.hpp"
#include "pgcontend/shmem/hash_table.hpp"
#include "pgcontend/workload/row_mode.hpp"
#include "pgcontend/xact/xid.hpp"

#include <span>

namespace pgcontend {

struct RowTag {
    Oid relation = 0;
    std::uint32_t row = 0;

    bool operator==(const RowTag&) const = default;
};

// What a statement does to a row beside locking it.
enum class RowChange : std::uint8_t { none, insert, update, remove };

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One running transaction's lock on one version of a row: its xmax, or a member of its MultiXact.
struct Stamp {
    Xid id;
    Xid top_id;
    std::uint32_t version;
    std::uint32_t next; // The row's next stamp, in the order of arrival. Zero: none.
    RowMode mode;
    RowChange change;
};

// Versions are numbered from when the row was entered: each change makes the next.
struct RowState {
    std::uint32_t version; // The newest that is committed. Any later ones are one transaction's.
    Xid made_by;           // That version.
    // The versions before these were followed by a change of key, and by a deletion.
    std::uint32_t key_changed_at;
    std::uint32_t deleted_at;
    std::uint32_t first_stamp;
    std::uint32_t users; // Stamps, and backends that have entered it.
    // The strongest mode as of the last stamping. Like a tuple's infomask, it outlasts that holder.
    RowMode hint;
};

struct RowEntry {
    Shared<RowTag> tag;
    Shared<RowState> state; // Under RowTable::hold(), like the row's stamps.
};

// Stands in for the tuple headers of the rows that are locked or wanted now. PostgreSQL leaves a
// stamp on the page to lapse; here its owner takes it off, and the last user removes the entry.
class RowTable {
public:
    RowTable(Layout& layout, std::uint32_t backends, std::uint32_t stamps_each);

    // Keeps the row's entry, and so the numbers of its versions, until leave(). Null if it is full.
    RowEntry* enter(Waiter& waiter, RowTag tag);
    void leave(Waiter& waiter, RowEntry& row);

    LWLockGuard hold(Waiter& waiter, RowTag tag, CallSite site = CallSite::current()) const;
    // leave(), for a caller that holds the row.
    void leave_held(Waiter& waiter, RowEntry& row);

    // Stamps are numbered from 1. Each backend has a range of its own, and uses it as a stack.
    std::uint32_t stamps_each() const { return stamps_each_; }
    std::uint32_t first_stamp_of(Slot slot) const { return slot * stamps_each_ + 1; }
    Shared<Stamp>& stamp(std::uint32_t number) const { return stamps_[number - 1]; }

    bool is_idle() const { return rows_.pool().in_use() == 0; }

private:
    std::uint32_t stamps_each_;
    std::span<PaddedLWLock> partitions_;
    std::span<Shared<Stamp>> stamps_;
    Arena spare_;
    HashTable<RowEntry> rows_;
};

}
