#include "lock_sequence.hpp"

namespace pgcontend::server {
namespace {

// Whether `held` stops every mode that `mode` would.
bool covers(ModeSet held, LockMode mode) {
    return std::ranges::all_of(all_lock_modes, [&](LockMode other) {
        return !conflict(mode, other) || held.conflicts_with(other);
    });
}

// Where a lock that passed no gate belongs: after so many of those that were seen, and then by the
// rest of the key.
using Rank = std::tuple<std::size_t, std::int64_t, bool, int>;

class Ranker {
public:
    Ranker(const std::vector<TracedStep>& seen, const Survey& survey)
        : survey_(survey), end_(seen.size()) {
        for (std::size_t index = 0; index < seen.size(); ++index) {
            const TracedStep& action = seen[index];
            if (action.kind != TracedStep::Kind::lock) continue;
            after_[action.relation] = index + 1;
            const Relation& relation = survey.at(action.relation).relation;
            if (relation.parent != 0 && !relation.is_default_partition)
                samples_[{root_in(survey, relation.oid), action.mode}][relation.oid] = index;
        }
    }

    Rank rank(const Relation& relation, LockMode mode) const {
        const int strength = -static_cast<int>(number(mode));
        // Queries take these too, so their order stalls nobody.
        if (is_weak(mode)) return {end_ + 1, strength, false, 0};
        const bool is_part = relation.is_index() || relation.kind == RelationKind::sequence;
        const Oid table = is_part && relation.parent != 0 ? relation.parent : relation.oid;
        if (const auto own = after_.find(table); own != after_.end())
            return {own->second, INT64_MIN, is_part, strength};
        const auto found = samples_.find({root_in(survey_, table), mode});
        if (found == samples_.end()) return {end_, table, is_part, strength};

        // A partition goes between the sampled ones, which show whether the OIDs rise or fall.
        const std::map<Oid, std::size_t>& sample = found->second;
        const bool rises = sample.begin()->second <= sample.rbegin()->second;
        auto neighbour = sample.lower_bound(table);
        if (neighbour == sample.end() || (rises && neighbour != sample.begin())) --neighbour;
        return {neighbour->second + 1, rises ? table : -std::int64_t{table}, is_part, strength};
    }

private:
    const Survey& survey_;
    std::size_t end_;
    std::map<Oid, std::size_t> after_;
    std::map<std::pair<Oid, LockMode>, std::map<Oid, std::size_t>> samples_; // By root.
};

}

std::vector<TracedStep> LockSequence::complete(const std::vector<TracedStep>& seen,
                                               const ModesByRelation& held, const Survey& survey) {
    std::vector<std::pair<Rank, TracedStep>> ranked;
    ModesByRelation gated;
    for (const TracedStep& action : seen) {
        ranked.emplace_back(Rank{ranked.size(), INT64_MAX, true, 0}, action);
        if (action.kind == TracedStep::Kind::lock) gated[action.relation].add(action.mode);
    }
    const Ranker ranker(seen, survey);
    for (const auto& [oid, modes] : held) {
        if (!survey.contains(oid)) uncommitted_.insert(oid);
        if (uncommitted_.contains(oid)) continue;
        for (const LockMode mode : modes)
            if (!holds(gated, oid, mode) && !holds(held_, oid, mode))
                ranked.emplace_back(ranker.rank(survey.at(oid).relation, mode),
                                    TracedStep{.relation = oid, .mode = mode});
    }
    std::ranges::stable_sort(ranked, {}, &std::pair<Rank, TracedStep>::first);

    std::vector<TracedStep> actions;
    ModesByRelation own; // Listed for this statement.
    for (auto& [rank, action] : ranked) {
        if (action.kind == TracedStep::Kind::commit) {
            listed_.clear();
            own.clear();
        }
        if (action.kind == TracedStep::Kind::lock) {
            if (adds_nothing(action, survey, own)) continue;
            own[action.relation].add(action.mode);
            listed_[action.relation].add(action.mode);
            const Relation& relation = survey.at(action.relation).relation;
            action.name = relation.nspname + '.' + relation.relname;
        }
        actions.push_back(std::move(action));
    }
    // Some are given up early, and ROLLBACK TO gives up others.
    for (auto& [oid, modes] : listed_)
        for (const LockMode mode : ModeSet(modes))
            if (!holds(held, oid, mode)) {
                actions.push_back({TracedStep::Kind::unlock, oid, mode});
                modes.remove(mode);
            }
    held_ = held;
    return actions;
}

// Whoever locks an index, or a sequence that a table owns, has locked the table first. A table's
// own lock is worth listing even if an earlier statement took a stronger one.
bool LockSequence::adds_nothing(const TracedStep& lock, const Survey& survey,
                                const ModesByRelation& own) const {
    const auto is_covered_in = [&](const ModesByRelation& locks, Oid oid) {
        const auto found = locks.find(oid);
        return found != locks.end() && covers(found->second, lock.mode);
    };
    const Relation& relation = survey.at(lock.relation).relation;
    return is_covered_in(own, relation.oid) || (relation.is_index() && is_weak(lock.mode)) ||
           ((relation.is_index() || relation.kind == RelationKind::sequence) &&
            is_covered_in(listed_, relation.parent));
}

}
