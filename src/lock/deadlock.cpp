// A waiter has a hard edge to each holder of a conflicting mode, and a soft edge to each
// conflicting waiter ahead of it in the queue. A soft edge can be reversed by reordering that
// queue, so a cycle is fatal only if no set of reversals removes it. The search visits edges in
// PostgreSQL's order (DeadLockCheck), so that it arrives at the same queues.

#include "deadlock.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// As a constraint, it asks for `waiter` to be put before `blocker`.
struct SoftEdge {
    Slot waiter;
    Slot blocker;
    Lock* lock;
};
using SoftEdges = std::vector<SoftEdge>;

struct QueueOrder {
    Lock* lock;
    std::vector<Slot> slots;
};

class Search {
public:
    Search(LockTable& table, Slot checker)
        : table_(table), checker_(checker), visited_in_(table.backends()) {}

    // True if the constraints so far, with any that this adds, leave the checker in no cycle.
    bool solve() {
        const std::optional<SoftEdges> candidates = test_constraints();
        if (!candidates) return false;
        if (candidates->empty()) return true;
        if (constraints_.size() >= table_.backends()) return false;
        return std::ranges::any_of(*candidates, [&](const SoftEdge& edge) {
            constraints_.push_back(edge);
            if (solve()) return true;
            constraints_.pop_back();
            return false;
        });
    }

    const std::vector<QueueOrder>& orders() const { return orders_; }

private:
    // The soft edges of a cycle that remains; none if no cycle does. Nothing if the constraints
    // contradict each other or leave a hard cycle. A reordering may close a cycle elsewhere, so
    // both ends of each constraint are searched from as well.
    std::optional<SoftEdges> test_constraints() {
        if (!order_queues()) return std::nullopt;
        std::vector<Slot> starts;
        for (const SoftEdge& constraint : constraints_)
            starts.insert(starts.end(), {constraint.waiter, constraint.blocker});
        starts.push_back(checker_);

        SoftEdges last_cycle;
        for (const Slot start : starts) {
            start_ = start;
            ++round_;
            cycle_.clear();
            if (!leads_back(start)) continue;
            if (cycle_.empty()) return std::nullopt;
            last_cycle = cycle_;
        }
        return last_cycle;
    }

    // Depth first, hard edges before soft ones. Collects the soft edges on the way out.
    bool leads_back(Slot slot) {
        charge(Work::routine);
        if (std::exchange(visited_in_[slot], round_) == round_) return slot == start_;
        const LockWait& wait = table_.wait_of(slot);
        const ProcLock* const awaited = wait.proclock.get();
        if (awaited == nullptr) return false;
        Lock& lock = *awaited->lock.get();
        const LockMode mode = wait.mode.get();

        for (const ProcLock& holder : lock.proclocks)
            if (&holder != awaited && holder.held.get().conflicts_with(mode) &&
                leads_back(holder.slot.get()))
                return true;

        for (const Slot ahead : queue_of(lock)) {
            if (ahead == slot) break;
            if (conflict(table_.wait_of(ahead).mode.get(), mode) && leads_back(ahead)) {
                cycle_.push_back({slot, ahead, &lock});
                return true;
            }
        }
        return false;
    }

    // As it would be under the constraints.
    std::vector<Slot> queue_of(const Lock& lock) const {
        const auto order = std::ranges::find(orders_, &lock, &QueueOrder::lock);
        if (order != orders_.end()) return order->slots;
        std::vector<Slot> slots;
        for (const LockWait& wait : lock.queue)
            slots.push_back(table_.slot_of(wait));
        return slots;
    }

    bool order_queues() {
        orders_.clear();
        for (std::size_t index = constraints_.size(); index-- > 0;) {
            Lock* const lock = constraints_[index].lock;
            if (std::ranges::find(orders_, lock, &QueueOrder::lock) != orders_.end()) continue;
            std::vector<Slot> slots = queue_of(*lock);
            if (!sort_topologically(slots)) return false;
            orders_.push_back({lock, std::move(slots)});
        }
        return true;
    }

    // Fills the queue from the back, each time with the latest waiter that need not precede any
    // that is still unplaced, so the old order survives wherever it can.
    bool sort_topologically(std::vector<Slot>& slots) const {
        for (auto end = slots.end(); end != slots.begin(); --end) {
            const auto must_precede_another = [&](Slot slot) {
                return std::ranges::any_of(constraints_, [&](const SoftEdge& constraint) {
                    return constraint.waiter == slot &&
                           std::find(slots.begin(), end, constraint.blocker) != end;
                });
            };
            const auto latest = std::find_if_not(std::make_reverse_iterator(end), slots.rend(),
                                                 must_precede_another);
            if (latest == slots.rend()) return false;
            std::rotate(latest.base() - 1, latest.base(), end);
        }
        return true;
    }

    LockTable& table_;
    Slot checker_;
    SoftEdges constraints_;
    std::vector<QueueOrder> orders_;

    // Of one search for a cycle.
    Slot start_ = 0;
    std::uint64_t round_ = 0;
    std::vector<std::uint64_t> visited_in_; // By slot: the last round that reached it.
    SoftEdges cycle_;
};

}

DeadlockVerdict check_for_deadlock(LockTable& table, Waiter& waiter) {
    Search search(table, waiter.slot());
    if (!search.solve()) return DeadlockVerdict::deadlock;

    for (const QueueOrder& order : search.orders()) {
        for (const Slot slot : order.slots) {
            order.lock->queue.erase(table.wait_of(slot));
            order.lock->queue.push_back(table.wait_of(slot));
        }
        table.grant_waiters(waiter, *order.lock);
    }
    return search.orders().empty() ? DeadlockVerdict::none : DeadlockVerdict::reordered;
}

}
