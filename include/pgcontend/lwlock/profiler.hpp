#pragma once

#include "pgcontend/lwlock/lwlock.hpp"

#include <vector>

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Times one backend's holds of LWLocks, and its waits for them, by the site that took the lock.
class LWLockProfiler {
public:
    static constexpr std::size_t most_sites = 96;

    // `sites` is the backend's own row in the segment, where the postmaster reads it.
    explicit LWLockProfiler(std::span<LWLockSite> sites) : sites_(sites) {}

    void begin_hold(const void* lock, WaitEvent event, CallSite site, WaitCount slept = {});
    // `state` is the lock's, just before its release.
    void end_hold(const void* lock, LWLockState state);
    void count_waits(WaitEvent event, CallSite site, WaitCount slept);
    void restart();

private:
    struct Hold {
        const void* lock;
        LWLockSite* site;
        Instant since;
    };

    LWLockSite& entry_for(WaitEvent event, CallSite site);

    std::span<LWLockSite> sites_;
    std::vector<CallSite> known_; // Those of sites_, in order.
    std::vector<Hold> holds_;
};

}
