// A waiter has a hard edge to each holder of a conflicting mode, and a soft edge to each
// conflicting waiter ahead of it in the queue. A soft edge can be reversed by reordering that
// queue, so a cycle is fatal only if no set of reversals removes it. The search visits edges in
// PostgreSQL's order (DeadLockCheck), so that it arrives at the same queues. It does not recurse,
// since a chain of waits may be as long as there are backends, and a fiber's stack is small.

#include "deadlock.hpp"

#include <algorithm>

namespace pgcontend::inline PGCONTEND_PLATFORM {

namespace {

// As a constraint, a soft edge asks for `waiter` to be put before `blocker`.
struct Edge {
    Slot waiter;
    Slot blocker;
    Lock* lock;
    bool is_soft;
};
using Edges = std::vector<Edge>;

struct QueueOrder {
    Lock* lock;
    std::vector<Slot> slots;
};

class Search {
public:
    Search(LockTable& table, Slot checker)
        : table_(table), checker_(checker), visited_in_(table.backends()) {}

    // True if some set of constraints leaves the checker in no cycle.
    bool solve() {
        std::vector<Edges> untried; // For each constraint, its alternatives, the next one last.
        for (;;) {
            const std::optional<Edges> candidates = test_constraints();
            if (candidates && candidates->empty()) return true;
            if (candidates && constraints_.size() < table_.backends())
                untried.emplace_back(candidates->rbegin(), candidates->rend());
            while (!untried.empty() && untried.back().empty())
                untried.pop_back();
            if (untried.empty()) return false;
            constraints_.resize(untried.size());
            constraints_.back() = untried.back().back();
            untried.back().pop_back();
        }
    }

    const std::vector<QueueOrder>& orders() const { return orders_; }

private:
    // The soft edges of a cycle that remains; none if no cycle does. Nothing if the constraints
    // contradict each other or leave a hard cycle. A reordering may close a cycle elsewhere, so
    // both ends of each constraint are searched from as well.
    std::optional<Edges> test_constraints() {
        if (!order_queues()) return std::nullopt;
        std::vector<Slot> starts;
        for (const Edge& constraint : constraints_)
            starts.insert(starts.end(), {constraint.waiter, constraint.blocker});
        starts.push_back(checker_);

        Edges last_cycle;
        for (const Slot start : starts) {
            const std::optional<Edges> cycle = find_cycle(start);
            if (cycle && cycle->empty()) return std::nullopt;
            if (cycle) last_cycle = *cycle;
        }
        return last_cycle;
    }

    // Depth first. Gives the soft edges of the first cycle through `start`, from its end backwards.
    std::optional<Edges> find_cycle(Slot start) {
        struct Visit {
            Edges edges;
            std::size_t followed = 0;
        };
        visited_in_[start] = ++round_;
        std::vector<Visit> path{{edges_from(start)}};
        while (!path.empty()) {
            Visit& visit = path.back();
            if (visit.followed == visit.edges.size()) {
                path.pop_back();
                continue;
            }
            charge(Work::routine);
            const Slot blocker = visit.edges[visit.followed++].blocker;
            if (blocker == start) break;
            if (std::exchange(visited_in_[blocker], round_) != round_)
                path.push_back({edges_from(blocker)});
        }
        if (path.empty()) return std::nullopt;

        Edges soft;
        for (const auto& visit : path)
            if (const Edge& edge = visit.edges[visit.followed - 1]; edge.is_soft)
                soft.push_back(edge);
        std::ranges::reverse(soft);
        return soft;
    }

    // Hard edges before soft ones.
    Edges edges_from(Slot slot) const {
        const LockWait& wait = table_.wait_of(slot);
        const ProcLock* const awaited = wait.proclock.get();
        if (awaited == nullptr) return {};
        Lock& lock = *awaited->lock.get();
        const LockMode mode = wait.mode.get();

        Edges edges;
        for (const ProcLock& holder : lock.proclocks)
            if (&holder != awaited && holder.held.get().conflicts_with(mode))
                edges.push_back({slot, holder.slot.get(), &lock, false});

        for (const Slot ahead : queue_of(lock)) {
            if (ahead == slot) break;
            if (conflict(table_.wait_of(ahead).mode.get(), mode))
                edges.push_back({slot, ahead, &lock, true});
        }
        return edges;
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
                return std::ranges::any_of(constraints_, [&](const Edge& constraint) {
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
    Edges constraints_;
    std::vector<QueueOrder> orders_;

    std::uint64_t round_ = 0;               // Counts the searches for a cycle.
    std::vector<std::uint64_t> visited_in_; // By slot: the last round that reached it.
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
