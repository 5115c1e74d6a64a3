#pragma once

#include "pgcontend/xact/proc_array.hpp"
#include "pgcontend/xact/row_table.hpp"
#include "pgcontend/xact/wal.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// This layer's part of the segment.
struct SharedXact {
    struct MultiXacts {
        LWLock lwlock; // MultiXactGen.
        alignas(padded_line_bytes) Shared<std::uint64_t> next_member;
    };

    SharedXact(Layout& layout, std::uint32_t backends, std::uint32_t stamps_each)
        : procs(layout, backends),
          wal(layout.take_one<SharedWal>("transactions", {"WAL", wal_members})),
          multixacts(layout.take_one<MultiXacts>("transactions")),
          rows(layout, backends, stamps_each) {}

    bool is_idle() const { return procs.is_idle() && rows.is_idle(); }

    ProcArray procs;
    SharedWal* wal;
    MultiXacts* multixacts;
    RowTable rows;
};

}
