// The steps that transactions are made of.
//
// A transaction draws a key, uniform in [0, 1), when it begins and at each DrawKey. Steps choose
// relations and pages by that key, so the steps of one lookup agree with each other.
#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/config/units.hpp"
#include "pgcontend/workload/keys.hpp"
#include "pgcontend/workload/lock_tag.hpp"
#include "pgcontend/workload/row_mode.hpp"

#include <optional>
#include <variant>

namespace pgcontend {

// `count` neighbours in Workload::relations, which share the keys equally, as partitions do.
struct RelationChoice {
    std::uint32_t first = 0;
    std::uint32_t count = 1;

    bool operator==(const RelationChoice&) const = default;
};

// What a lock step names.
struct LockTarget {
    LockTagType type = LockTagType::relation; // `transaction` is the transaction's own id.
    RelationChoice relation;                  // For `relation` and `page`.
    Oid catalog = 0;                          // For `object`.
    std::uint64_t id = 0;                     // The block, the object's OID or the advisory key,
    std::uint64_t id_count = 1;               // or the first of this many, chosen by the key.

    bool operator==(const LockTarget&) const = default;
};

// A new kind of step is a struct here and a place in Step. The compiler then asks for its reader,
// its writer and what the interpreter does with it.
namespace step {

// Without the steps that leave them unaffected, a transaction takes and releases the same locks in
// the same order.
enum class Locks : std::uint8_t { decided, unaffected };

struct Traits {
    std::string_view keyword; // In a workload file.
    Locks locks;
};

struct DrawKey {
    static constexpr Traits traits{"draw_key", Locks::decided};
    std::optional<std::uint16_t> distribution = {}; // In Workload::distributions. Else uniform.
    std::uint8_t key = 0;
    // Its value differs from those of the lower keys that have the same distribution.
    bool distinct = false;

    bool operator==(const DrawKey&) const = default;
};

// Puts keys in ascending order, as an application does so that it cannot deadlock.
struct SortKeys {
    static constexpr Traits traits{"sort_keys", Locks::decided};
    std::uint8_t first = 0;
    std::uint8_t last = 0;

    bool operator==(const SortKeys&) const = default;
};

// GetSnapshotData. It is kept until the backend is idle, or its transaction ends.
struct Snapshot {
    static constexpr Traits traits{"snapshot", Locks::unaffected};
    bool operator==(const Snapshot&) const = default;
};

// Locks or changes rows, as a statement does under READ COMMITTED. A row that is deleted is there
// again for later statements, and one that is inserted is forgotten once its transaction ends.
struct Row {
    static constexpr Traits traits{"row", Locks::unaffected};
    enum class Action : std::uint8_t {
        lock,
        update,
        upsert, // ON CONFLICT DO UPDATE, of a row that exists.
        remove,
        insert,  // With no `row_count`, of a key that nobody else has.
        dequeue, // Takes the first free row of an endless queue, and points its key at that row.
    };

    RelationChoice relation;
    Action action = Action::lock;
    RowMode mode = RowMode::update;
    WaitPolicy wait = WaitPolicy::block; // `skip_locked` is an insert's ON CONFLICT DO NOTHING.
    std::uint8_t key = 0;
    std::uint32_t first_row = 0;
    std::uint32_t row_count = 1; // The key picks among these,
    std::uint32_t count = 1;     // and the step takes so many from there on.
    std::uint32_t shards = 1; // Each row is spread over so many, of which one is taken at random.

    bool operator==(const Row&) const = default;
};

struct Lock {
    static constexpr Traits traits{"lock", Locks::decided};
    LockTarget target;
    LockMode mode = LockMode::access_share;
    LockScope scope = LockScope::transaction;
    bool nowait = false;
    bool only_tries = false; // Goes on without the lock rather than wait, as pg_try_advisory_lock.
    bool every_tenant = false; // Takes each tenant's copy, as a dump does.

    bool operator==(const Lock&) const = default;
};

// Undoes one Lock. Does nothing if the lock is not held.
struct Unlock {
    static constexpr Traits traits{"unlock", Locks::decided};
    LockTarget target;
    LockMode mode = LockMode::access_share;
    LockScope scope = LockScope::transaction;

    bool operator==(const Unlock&) const = default;
};

// Waits, as CREATE INDEX CONCURRENTLY does, for the transactions now running in other backends.
struct AwaitTransactions {
    static constexpr Traits traits{"await_transactions", Locks::unaffected};
    bool operator==(const AwaitTransactions&) const = default;
};

// WaitForLockers: waits for the transactions that now hold a lock that conflicts with `mode`.
// Unlike a request for that lock, it makes nobody queue.
struct AwaitLockers {
    static constexpr Traits traits{"await_lockers", Locks::unaffected};
    RelationChoice relation;
    LockMode mode = LockMode::share;

    bool operator==(const AwaitLockers&) const = default;
};

// WaitForOlderSnapshots: waits for the transactions that now have a snapshot, on whatever table.
struct AwaitSnapshots {
    static constexpr Traits traits{"await_snapshots", Locks::unaffected};
    bool operator==(const AwaitSnapshots&) const = default;
};

// Begins a statement under this lock_timeout and statement_timeout. Zero is no limit. Either ends
// the transaction as a lock timeout.
struct Timeouts {
    static constexpr Traits traits{"timeouts", Locks::unaffected};
    Duration lock{};
    Duration statement{};

    bool operator==(const Timeouts&) const = default;
};

// Pins a page, reads or changes it under its content lock, and unpins it.
struct Read {
    static constexpr Traits traits{"read", Locks::unaffected};
    enum class Pick : std::uint8_t { by_key, random, all };
    enum class Outside : std::uint8_t { skip, clamp };

    RelationChoice relation;
    std::uint32_t first_block = 0;
    std::uint32_t block_count = 1;
    Pick pick = Pick::by_key;

    // The keys that are spread over the relations and their blocks. Another key either reads
    // nothing or reads the nearest end, as a B-tree descent does.
    double low_key = 0;
    double high_key = 1;
    Outside outside = Outside::skip;

    bool write = false;
    bool hold = false; // Keep the pin until an Unpin, or the end of the transaction.

    bool operator==(const Read&) const = default;
};

// Drops the most recent pins that are held.
struct Unpin {
    static constexpr Traits traits{"unpin", Locks::unaffected};
    std::uint32_t count = 1;

    bool operator==(const Unpin&) const = default;
};

// Takes `count` chunks from a memory context. They last until it is deleted, which the end of the
// transaction's steps implies.
struct Allocate {
    static constexpr Traits traits{"allocate", Locks::unaffected};
    // `prepare` is the planning of a prepared statement: a backend allocates and frees it once,
    // before its first transaction. It matters because malloc adapts to what it has seen.
    // `plan` is the cached plan, which each execution only reads. It takes room in the caches.
    enum class Context : std::uint8_t { planner, executor, prepare, plan };
    // `sparse` is a chunk's start and its middle, as a B-tree lookup uses its scan state.
    enum class Written : std::uint8_t { all, sparse };

    Context context = Context::executor;
    Written written = Written::all;
    std::uint32_t bytes = 1;
    std::uint32_t count = 1;

    bool operator==(const Allocate&) const = default;
};

struct DeleteContext {
    static constexpr Traits traits{"delete_context", Locks::unaffected};
    Allocate::Context context = Allocate::Context::executor; // Not `prepare`.

    bool operator==(const DeleteContext&) const = default;
};

// Finds a relation's size with lseek, which needs its file open.
struct Seek {
    static constexpr Traits traits{"seek", Locks::unaffected};
    RelationChoice relation;

    bool operator==(const Seek&) const = default;
};

// CPU time outside the kernel: `time`, plus `weight` shares of work_per_transaction.
struct Compute {
    static constexpr Traits traits{"compute", Locks::unaffected};
    enum class Kind : std::uint8_t { statement, planning, execution };

    Kind kind = Kind::statement;
    double weight = 0;
    Duration time{};

    bool operator==(const Compute&) const = default;
};

struct Sleep {
    static constexpr Traits traits{"sleep", Locks::unaffected};
    Duration time{};
    bool idle = false; // It is the client that pauses, so the backend is idle in its transaction.
    // The share of `time` that is drawn at random, exponentially. It is also the standard deviation
    // over the mean.
    double varies = 0;

    bool operator==(const Sleep&) const = default;
};

// Savepoints nest; the last two steps end the innermost one.
struct Savepoint {
    static constexpr Traits traits{"savepoint", Locks::decided};
    bool operator==(const Savepoint&) const = default;
};
struct ReleaseSavepoint {
    static constexpr Traits traits{"release_savepoint", Locks::decided};
    bool operator==(const ReleaseSavepoint&) const = default;
};
struct RollbackToSavepoint {
    static constexpr Traits traits{"rollback_to_savepoint", Locks::decided};
    bool operator==(const RollbackToSavepoint&) const = default;
};

// Commits and begins again, within what the client counts as one transaction. The last commit
// is implied.
struct Commit {
    static constexpr Traits traits{"commit", Locks::decided};
    bool operator==(const Commit&) const = default;
};

}

using Step =
    std::variant<step::DrawKey, step::Lock, step::Unlock, step::AwaitTransactions, step::Read,
                 step::Unpin, step::Compute, step::Sleep, step::Savepoint, step::ReleaseSavepoint,
                 step::RollbackToSavepoint, step::Commit, step::Allocate, step::DeleteContext,
                 step::Seek, step::SortKeys, step::Snapshot, step::Row, step::AwaitLockers,
                 step::AwaitSnapshots, step::Timeouts>;

template <class... Kinds>
bool is_one_of(const Step& step) {
    return (std::holds_alternative<Kinds>(step) || ...);
}

inline const step::Traits& traits_of(const Step& step) {
    return std::visit(
        [](const auto& held) -> auto& { return held.traits; }, step);
}

inline bool decides_locks(const Step& step) {
    return traits_of(step).locks == step::Locks::decided;
}

// Null if the step names no relation.
const RelationChoice* relation_in(const Step& step);
RelationChoice* relation_in(Step& step);

}
