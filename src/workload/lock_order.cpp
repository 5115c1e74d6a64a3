// Locks that a key might choose between form a class. If one transaction can hold a lock of class A
// while it asks for one of B, that is an edge, and a deadlock needs a cycle of such edges.

#include "pgcontend/workload/lock_order.hpp"

#include "pgcontend/workload/mix.hpp"

#include <map>
#include <set>

namespace pgcontend {
namespace {

// A step's choice of locks, as an interval among all of their type.
struct Span {
    using Point = std::tuple<LockTagType, Oid, std::uint64_t>;

    explicit Span(const LockTarget& target) {
        const bool by_relation =
            target.type == LockTagType::relation || target.type == LockTagType::page;
        const std::uint64_t id = by_relation ? target.relation.first : target.id;
        const std::uint64_t count = by_relation ? target.relation.count : target.id_count;
        first = {target.type, target.catalog, id};
        last = {target.type, target.catalog, std::max(id, id + count - 1)};
        is_exact = count == 1 && target.type != LockTagType::page;
    }

    Point first;
    Point last;
    bool is_exact;
};

// Null unless the step can wait. A transaction's lock on its own id never does.
const step::Lock* waiting_lock(const Step& step) {
    const auto* lock = std::get_if<step::Lock>(&step);
    return lock != nullptr && lock->target.type != LockTagType::transaction ? lock : nullptr;
}

class LockClasses {
public:
    struct Class {
        Span::Point last;
        bool is_contested = false; // The three weak modes never conflict with each other.
        std::set<Class*> next = {};
        std::size_t incoming = 0;
    };

    explicit LockClasses(const std::vector<const Transaction*>& transactions) {
        for (const Transaction* transaction : transactions)
            for (const Step& step : transaction->steps)
                if (const step::Lock* lock = waiting_lock(step)) {
                    const Span span(lock->target);
                    Class& own = classes_.try_emplace(span.first, Class{span.last}).first->second;
                    own.last = std::max(own.last, span.last);
                    own.is_contested |= lock->mode > LockMode::row_exclusive;
                }
        merge_overlaps();
    }

    Class& of(const Span& span) { return std::prev(classes_.upper_bound(span.first))->second; }

    // Kahn's algorithm: what cannot be peeled off is on a cycle, or behind one.
    bool has_cycle() {
        std::vector<Class*> free;
        for (auto& [first, one] : classes_)
            if (one.incoming == 0) free.push_back(&one);
        for (std::size_t peeled = 0; peeled < free.size(); ++peeled)
            for (Class* next : free[peeled]->next)
                if (--next->incoming == 0) free.push_back(next);
        return free.size() < classes_.size();
    }

private:
    void merge_overlaps() {
        for (auto one = classes_.begin(); one != classes_.end(); ++one)
            for (auto next = std::next(one);
                 next != classes_.end() && next->first <= one->second.last;
                 next = classes_.erase(next)) {
                one->second.last = std::max(one->second.last, next->second.last);
                one->second.is_contested |= next->second.is_contested;
            }
    }

    std::map<Span::Point, Class> classes_; // By their first locks.
};

void add_edges(LockClasses& classes, const Transaction& transaction) {
    std::set<std::tuple<Span::Point, LockMode, std::size_t>> held;
    std::optional<Span> previous;
    std::size_t key_number = 1;
    for (const Step& step : transaction.steps) {
        if (is_one_of<step::DrawKey>(step)) ++key_number;
        if (is_one_of<step::Commit>(step)) {
            held.clear();
            previous.reset();
        }
        const step::Lock* lock = waiting_lock(step);
        if (lock == nullptr) continue;
        const Span span(lock->target);
        LockClasses::Class& own = classes.of(span);
        if (!own.is_contested ||
            !held.emplace(span.first, lock->mode, span.is_exact ? 0 : key_number).second)
            continue;
        // Within a class, ascending order is safe.
        if (previous && (&classes.of(*previous) != &own || span.first <= previous->last))
            own.incoming += classes.of(*previous).next.insert(&own).second ? 1 : 0;
        previous = span;
    }
}

}

bool may_deadlock(const Workload& workload) {
    // A lock that outlives its transaction has no place in any order, nor has a wait for everyone.
    if (!leaks_in(workload).empty() || any_step_run(workload, is_one_of<step::AwaitTransactions>))
        return true;

    const std::vector<double> shares = transaction_shares(workload);
    std::vector<const Transaction*> run;
    for (std::size_t number = 0; number < shares.size(); ++number)
        if (shares[number] > 0) run.push_back(&workload.transactions[number]);
    LockClasses classes(run);
    for (const Transaction* transaction : run)
        add_edges(classes, *transaction);
    return classes.has_cycle();
}

}
