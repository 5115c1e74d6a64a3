#include "pgcontend/xact/counters.hpp"

#include <algorithm>

namespace pgcontend {

void XactCounters::add(const RowWaits& more) {
    if (more.waits.count == 0) return;
    const auto same = std::ranges::find_if(row_waits, [&](const RowWaits& known) {
        return known.transaction == more.transaction && known.relation == more.relation;
    });
    if (same != row_waits.end()) {
        same->waits += more.waits;
        return;
    }
    RowWaits& shortest = *std::ranges::min_element(
        row_waits, {}, [](const RowWaits& known) { return known.waits.time; });
    if (shortest.waits.time <= more.waits.time) shortest = more;
}

XactCounters& XactCounters::operator+=(const XactCounters& other) {
    for (const auto field :
         {&XactCounters::ids, &XactCounters::overflowed_subxid_caches, &XactCounters::snapshots,
          &XactCounters::snapshots_reused, &XactCounters::group_clears, &XactCounters::row_locks,
          &XactCounters::rows_skipped, &XactCounters::multixacts, &XactCounters::multixact_members,
          &XactCounters::wal_records, &XactCounters::wal_flushes, &XactCounters::flushed_commits,
          &XactCounters::retries})
        this->*field += other.*field;
    for (const RowWaits& more : other.row_waits)
        add(more);
    return *this;
}

}
