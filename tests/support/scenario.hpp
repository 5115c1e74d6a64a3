// Sessions that act one after another in virtual time, as in isolationtester.
#pragma once

#include "pgcontend/platform/event_scheduler.hpp"
#include "support/catch.hpp"
#include "support/rig.hpp"

namespace pgcontend::inline simulated {

using namespace std::chrono_literals;

class Scenario {
public:
    // Empty while the request waits.
    using Pending = const std::optional<LockResult>&;

    explicit Scenario(const Options& options = {}, std::uint32_t backends = 4)
        : rig_(options, backends) {}

    // Returns once the action has finished or waits.
    Pending start(Slot slot, const std::function<LockResult(LockManager&)>& action) {
        std::optional<LockResult>& result = results_.emplace_back();
        scheduler.spawn([this, slot, action, &result] { result = action(session(slot).locks); });
        pass(1ms);
        return result;
    }
    Pending lock(Slot slot, const LockRequest& request) {
        return start(slot, [request](LockManager& locks) { return locks.acquire(request); });
    }
    void act(Slot slot, const std::function<void(LockManager&)>& action) {
        start(slot, [action](LockManager& locks) {
            action(locks);
            return LockResult::granted;
        });
    }
    void end(Slot slot, Ending ending = Ending::commit) {
        act(slot, [ending](LockManager& locks) { locks.release_all(ending); });
    }
    void pass(Duration time) {
        scheduler.run(scheduler.now() + time);
        const LockTable& table = rig_.cluster.locks().table;
        REQUIRE((!table.partition_locks().are_idle() || table.is_consistent()));
    }

    bool holds(Slot slot, const LockTag& tag, LockMode mode) const {
        return std::ranges::any_of(rig_.cluster.lock_status(), [&](const LockStatus& row) {
            return row.slot == slot && row.tag == tag && row.mode == mode && row.granted;
        });
    }
    // Whether anything is left once every session has gone.
    bool ends_clean() {
        for (Slot slot = 0; slot < rig_.sessions.size(); ++slot)
            end(slot, Ending::disconnect);
        return scheduler.run() && rig_.cluster.is_idle();
    }

    Session& session(Slot slot) { return rig_.sessions[slot]; }
    Cluster& cluster() { return rig_.cluster; }

    EventScheduler scheduler;

private:
    Rig rig_;
    std::deque<std::optional<LockResult>> results_;
};

}
