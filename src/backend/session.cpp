#include "pgcontend/backend/session.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

std::unique_ptr<LWLockProtocol> make_protocol(const Settings& settings) {
    const auto make = chosen_design<LWLockDesign>(settings).make;
    return make != nullptr ? make(settings) : nullptr;
}

}

Session::Session(Cluster& cluster, Slot slot)
    : counters(cluster.slot(slot).kernel), lwlock_protocol(make_protocol(cluster.settings())),
      profiler(cluster.settings().profile
                   ? std::make_unique<LWLockProfiler>(cluster.lwlock_sites(slot))
                   : nullptr),
      waiter(cluster.wait_slots(), slot, counters.waits, cluster.settings().seed,
             lwlock_protocol.get(), profiler.get()),
      locks(cluster.locks(), waiter, cluster.settings(), counters.locks),
      buffers(cluster.buffers(), waiter, cluster.settings(), counters.buffers),
      xact(cluster.xact(), locks, waiter, cluster.settings(), counters.xact),
      rows(cluster.xact(), xact, locks, buffers, waiter, counters.xact) {}

// CommitTransaction's order. Every lock is held through the flush, so two commits that changed one
// row can never share one.
HeldLocks Session::end(Ending ending) {
    drop_pins(held_pins_.size());
    buffers.check_for_leaks();
    xact.record(ending);
    rows.settle(0, ending);
    row_marks_.clear();
    const HeldLocks held = locks.release_all(ending);
    xact.release_ids();
    return held;
}

void Session::savepoint() {
    locks.savepoint();
    xact.savepoint();
    row_marks_.push_back(rows.mark());
}

void Session::release_savepoint() {
    row_marks_.pop_back();
    xact.release_savepoint();
    locks.release_savepoint();
}

void Session::rollback_to_savepoint() {
    rows.settle(row_marks_.back(), Ending::abort);
    row_marks_.pop_back();
    xact.roll_back_savepoint();
    locks.rollback_to_savepoint();
}

void Session::drop_pins(std::size_t count) {
    for (; count > 0 && !held_pins_.empty(); --count) {
        buffers.unpin(held_pins_.back());
        held_pins_.pop_back();
    }
}

}
