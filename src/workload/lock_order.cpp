// Locks that a key might choose between form a class. If one transaction can hold a lock of class A
// while it asks for one of B, that is an edge, and a deadlock needs a cycle of such edges.

#include "pgcontend/workload/lock_order.hpp"

#include "pgcontend/workload/mix.hpp"

#include <array>
#include <map>
#include <optional>
#include <set>

namespace pgcontend {
namespace {

// A step's choice of locks, as an interval among all of their type.
struct Span {
    using Point = std::tuple<LockTagType, Oid, std::uint64_t>;

    explicit Span(const step::Row& row)
        : first(LockTagType::tuple, row.relation.first, row.first_row),
          last(LockTagType::tuple, row.relation.first + row.relation.count - 1,
               std::uint64_t{row.first_row} + row.row_count + row.count - 2),
          is_exact(first == last) {}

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

// What a step may have to wait for. A row's mode is that of its tuple lock.
struct Wanted {
    Span span;
    LockMode mode;
    std::uint8_t key;
};

// A transaction's lock on its own id never waits, nor does a fresh row.
std::optional<Wanted> wanted_by(const Step& step) {
    if (const auto* row = std::get_if<step::Row>(&step); row != nullptr && row->row_count > 0)
        return Wanted{Span(*row), tuple_lock_mode(row->mode), row->key};
    const auto* lock = std::get_if<step::Lock>(&step);
    if (lock == nullptr || lock->target.type == LockTagType::transaction) return std::nullopt;
    return Wanted{Span(lock->target), lock->mode, 0};
}

class LockClasses {
public:
    struct Class {
        Span::Point last;
        LockMode strongest = LockMode::access_share;
        std::set<Class*> next = {};
        std::size_t incoming = 0;
    };

    explicit LockClasses(const std::vector<const Transaction*>& transactions) {
        for (const Transaction* transaction : transactions)
            for (const Step& step : transaction->steps)
                if (const auto wanted = wanted_by(step)) {
                    const Span& span = wanted->span;
                    Class& own = classes_.try_emplace(span.first, Class{span.last}).first->second;
                    own.last = std::max(own.last, span.last);
                    own.strongest = std::max(own.strongest, wanted->mode);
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
                one->second.strongest = std::max(one->second.strongest, next->second.strongest);
            }
    }

    std::map<Span::Point, Class> classes_; // By their first locks.
};

// The three weak modes never conflict with each other, and AccessShare only with the strongest.
bool is_contested(LockMode mode, const LockClasses::Class& own) {
    return mode == LockMode::access_share ? own.strongest == LockMode::access_exclusive
                                          : own.strongest > LockMode::row_exclusive;
}

void add_edges(LockClasses& classes, const Transaction& transaction) {
    std::map<std::pair<Span::Point, std::size_t>, std::set<LockMode>> held;
    std::optional<Wanted> previous;
    // Each draw gives its key a new number. Keys that were sorted together share a run.
    std::size_t draws = 1;
    std::array<std::size_t, max_keys> numbers{1};
    std::array<std::size_t, max_keys> runs{};
    for (const Step& step : transaction.steps) {
        if (const auto* draw = std::get_if<step::DrawKey>(&step)) {
            numbers[draw->key] = ++draws;
            runs[draw->key] = 0;
        }
        if (const auto* sort = std::get_if<step::SortKeys>(&step))
            std::fill(runs.begin() + sort->first, runs.begin() + sort->last + 1, ++draws);
        if (is_one_of<step::Commit>(step)) {
            held.clear();
            previous.reset();
        }
        const std::optional<Wanted> wanted = wanted_by(step);
        if (!wanted) continue;
        const auto& [span, mode, key] = *wanted;
        LockClasses::Class& own = classes.of(span);
        if (!is_contested(mode, own)) continue;
        std::set<LockMode>& modes = held[{span.first, span.is_exact ? 0 : numbers[key]}];
        if (modes.contains(LockMode::access_exclusive) || !modes.insert(mode).second) continue;

        // Within a class, ascending order is safe.
        const bool ascends =
            previous && &classes.of(previous->span) == &own &&
            (span.first > previous->span.last ||
             (runs[key] != 0 && runs[key] == runs[previous->key] && key > previous->key));
        if (previous && !ascends)
            own.incoming += classes.of(previous->span).next.insert(&own).second ? 1 : 0;
        previous = wanted;
    }
}

}

bool may_deadlock(const Workload& workload) {
    // A lock that outlives its transaction has no place in any order, nor has a wait for everyone.
    if (!leaks_in(workload).empty() ||
        any_step_run(workload,
                     is_one_of<step::AwaitTransactions, step::AwaitLockers, step::AwaitSnapshots>))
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
