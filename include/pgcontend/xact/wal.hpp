#pragma once

#include "pgcontend/config/settings.hpp"
#include "pgcontend/lwlock/lwlock.hpp"
#include "pgcontend/lwlock/spinlock.hpp"
#include "pgcontend/shmem/layout.hpp"
#include "pgcontend/xact/proc_array.hpp"

#include <array>

namespace pgcontend {

// A position in the write-ahead log.
using Lsn = std::uint64_t;

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The log's locks and positions. It holds no records, and a flush only takes time.
struct SharedWal {
    static constexpr std::uint32_t insertion_locks = 8;

    struct alignas(padded_line_bytes) InsertionLock {
        LWLock lwlock;
        Atomic<Lsn> copying_until; // The end of the record that its holder copies, or zero.
    };

    std::array<InsertionLock, insertion_locks> inserters;
    alignas(padded_line_bytes) SpinLock position_lock;
    Shared<Lsn> reserved;
    PaddedLWLock write_lock;
    alignas(padded_line_bytes) Atomic<Lsn> flushed; // Written under write_lock.
};

inline constexpr auto wal_members = std::to_array<Member>({
    {offsetof(SharedWal, inserters), "the WAL insertion locks"},
    {offsetof(SharedWal, position_lock), "the WAL insertion position"},
    {offsetof(SharedWal, write_lock), "the WALWrite lock"},
    {offsetof(SharedWal, flushed), "the WAL flush position"},
});

// One backend's use of the log.
class Wal {
public:
    Wal(SharedWal& shared, const ProcArray& procs, Waiter& waiter, const Settings& settings,
        XactCounters& counters);

    // XLogInsertRecord. Returns the record's end.
    Lsn insert(std::uint32_t bytes);
    // XLogFlush. No LWLock may be held.
    void flush(Lsn until);

private:
    Lsn await_insertions();
    void write_and_sync(Lsn until);

    SharedWal& shared_;
    const ProcArray& procs_;
    Waiter& waiter_;
    const Settings& settings_;
    XactCounters& counters_;
    std::uint32_t next_lock_;
};

}
