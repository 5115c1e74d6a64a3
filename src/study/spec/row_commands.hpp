#pragma once

#include "advisory_locks.hpp"
#include "heap_access.hpp"
#include "result_set.hpp"

namespace pgcontend::spec {

// The statements that read and change rows, and the triggers of their foreign keys. They throw
// SqlError, and InputError for what they cannot get exactly right.
class RowCommands {
public:
    RowCommands(SharedHeaps& heaps, HeapAccess& access, TableCommands& tables,
                AdvisoryLocks& advisory)
        : heaps_(heaps), access_(access), tables_(tables), advisory_(advisory) {}

    ResultSet execute(const Select& select);
    void execute(const Insert& insert);
    void execute(const Update& update);
    void execute(const Delete& removal);

private:
    // A row's versions before and after a statement. Either may be null.
    struct Change {
        const Tuple* before;
        const Tuple* after;
    };

    Heap& open(const std::string& table, LockMode mode);
    std::vector<Tuple*> find(Heap& heap, const Scan& scan, const MvccSnapshot& snapshot);
    std::vector<Tuple*> fetch(Heap& heap, const Select& select, const MvccSnapshot& snapshot);

    void fire_triggers(Heap& heap, const std::vector<Change>& changes);
    void check_children(Heap& parent, const Change& change);
    void check_parents(const Heap& child, const Change& change);
    bool lock_key(Heap& heap, std::size_t column, const Value& key, bool sees_latest);

    SharedHeaps& heaps_;
    HeapAccess& access_;
    TableCommands& tables_;
    AdvisoryLocks& advisory_;
};

}
