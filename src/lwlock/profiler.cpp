#include "pgcontend/lwlock/profiler.hpp"

#include <algorithm>
#include <cstdio>

namespace pgcontend::inline PGCONTEND_PLATFORM {

void LWLockProfiler::begin_hold(const void* lock, WaitEvent event, CallSite site, WaitCount slept) {
    LWLockSite& entry = entry_for(event, site);
    entry.waits += slept;
    holds_.push_back({lock, &entry, now()});
}

void LWLockProfiler::end_hold(const void* lock, LWLockState state) {
    const auto hold = std::ranges::find(holds_, lock, &Hold::lock);
    ensure(hold != holds_.end(), "an LWLock was released that was not held");
    const WaitCount held{1, now() - hold->since};
    hold->site->holds += held;
    if (state.has(LWLockState::waiters())) hold->site->blocking_holds += held;
    holds_.erase(hold);
}

void LWLockProfiler::count_waits(WaitEvent event, CallSite site, WaitCount slept) {
    entry_for(event, site).waits += slept;
}

void LWLockProfiler::restart() {
    for (LWLockSite& site : sites_.first(known_.size()))
        site.holds = site.blocking_holds = site.waits = {};
}

LWLockSite& LWLockProfiler::entry_for(WaitEvent event, CallSite site) {
    for (std::size_t index = 0; index < known_.size(); ++index)
        if (known_[index].line() == site.line() && known_[index].file_name() == site.file_name() &&
            sites_[index].event == event)
            return sites_[index];

    ensure(known_.size() < sites_.size(), "LWLocks are taken at more sites than a profile holds");
    LWLockSite& entry = sites_[known_.size()];
    known_.push_back(site);
    const std::string_view path = site.file_name();
    std::snprintf(entry.place.data(), entry.place.size(), "%s:%u",
                  site.file_name() + (path.rfind('/') + 1), site.line());
    entry.event = event;
    return entry;
}

}
