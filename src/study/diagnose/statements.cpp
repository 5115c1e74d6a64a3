#include "statements.hpp"

#include "pgcontend/stats/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace pgcontend::diagnosis {
namespace {

template <class T>
T quantile(std::vector<T> values, double share) {
    if (values.empty()) return {};
    const auto place =
        values.begin() +
        static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(values.size() - 1)));
    std::ranges::nth_element(values, place);
    return *place;
}

struct Evidence {
    std::size_t then_idle = 0;
    std::size_t then_idle_in_transaction = 0;
    std::vector<Duration> starts, ages;
    std::size_t begun_in_watch = 0;
    // Lock sets as their size and number, from the most telling kind of sighting to the least.
    std::array<std::vector<std::pair<std::size_t, std::uint32_t>>, 3> lock_sets;
    std::map<std::pair<Oid, LockMode>, std::size_t> queues;
};

class Profiler {
public:
    Profiler(const Recording& recording, const Relations& relations)
        : recording_(recording), relations_(relations), profiles_(recording.statements.size()),
          evidence_(profiles_.size()) {
        for (std::uint32_t number = 0; number < profiles_.size(); ++number) {
            profiles_[number].statement = &recording.statements[number];
            profiles_[number].number = number;
        }
    }

    std::vector<Profile> profiles() && {
        for (const Sample& sample : recording_.samples) {
            const std::vector<Spent> spent = spent_in(recording_, sample);
            for (std::size_t at = 0; at < spent.size(); ++at)
                add_sighting(sample, sample.sessions[at], spent[at]);
            if (!sample.look) continue;
            for (const observe::Holder& holder : sample.look->holders)
                if (const Activity* const session = sample.find(holder.pid))
                    add_locks(*session, holder);
        }
        const bool has_blocks = std::ranges::any_of(profiles_, [](const Profile& profile) {
            return profile.outline().kind == sql::Outline::Kind::commit;
        });
        for (Profile& profile : profiles_)
            conclude(profile, evidence_[profile.number], has_blocks);
        return std::move(profiles_);
    }

private:
    void add_sighting(const Sample& sample, const Activity& session, Spent spent) {
        if (session.kind == Activity::Kind::background) return;
        Profile& profile = profiles_[session.statement];
        Evidence& evidence = evidence_[session.statement];
        profile.sessions[spent] += 1 / static_cast<double>(recording_.samples.size());
        if (session.kind != Activity::Kind::client) return;

        ++profile.sightings;
        profile.backends.insert(session.pid);
        evidence.ages.push_back(sample.at - session.query_start);
        const bool is_idle = session.state == Activity::State::idle;
        evidence.then_idle += is_idle ? 1 : 0;
        evidence.then_idle_in_transaction += spent == Spent::idle_in_transaction ? 1 : 0;

        Latest& latest = latest_[session.pid];
        if (latest.session == nullptr || latest.session->query_start != session.query_start) {
            ++profile.executions;
            evidence.begun_in_watch += session.query_start > Duration::zero() ? 1 : 0;
            if (!is_idle) evidence.starts.push_back(session.query_start - session.xact_start);
            if (is_idle || latest.session == nullptr ||
                latest.session->xact_start != session.xact_start)
                latest.in_transaction.clear();
            if (latest.in_transaction.insert(session.statement).second)
                for (const std::uint32_t other : latest.in_transaction) {
                    if (other == session.statement) continue;
                    ++profile.shares_block[other];
                    ++profiles_[other].shares_block[session.statement];
                }
            latest.has_counted_key = false;
        }
        latest.session = &session;
        // Executions that wait are seen for longer, which would make a hot row seem hotter.
        if (session.key != 0 && spent != Spent::rows &&
            !std::exchange(latest.has_counted_key, true))
            ++profile.keys[session.key];
    }

    void add_locks(const Activity& session, const observe::Holder& holder) {
        if (session.is_elsewhere || session.state == Activity::State::idle) return;
        Profile& profile = profiles_[session.statement];
        Evidence& evidence = evidence_[session.statement];
        if (holder.is_steady && holder.queued_on != 0)
            ++evidence.queues[{relations_.table_of(holder.queued_on), holder.queued_in}];
        if (holder.is_steady && holder.awaited) profile.awaited = holder.awaited;
        if (!holder.lock_set) return;

        // A session that moved on during the look may have shown another statement's locks.
        const LockSet& locks = recording_.lock_sets[*holder.lock_set];
        profile.lock_sets[&locks] += holder.is_steady ? 1 : 0;
        const Oid table = relations_.named(profile.outline().table, locks);
        const bool has_table = std::ranges::count(locks, table, &Hold::id) > 0;
        const bool has_run = session.state == Activity::State::idle_in_transaction;
        if (!has_table && (!holder.is_steady || (table != 0 && !has_run))) return;
        const std::size_t kind = !holder.is_steady ? 2 : has_run ? 0 : 1;
        evidence.lock_sets[kind].emplace_back(locks.size(), *holder.lock_set);
    }

    // An execution that began within the last d seconds is still a session's latest, if d is short.
    // So the sessions that show one so young, divided by d, give the rate.
    void estimate_rate(Profile& profile, const Evidence& evidence) const {
        if (profile.statement->calls && recording_.statements_span) {
            profile.rate =
                quotient(*profile.statement->calls, to_seconds(*recording_.statements_span));
            return;
        }
        profile.rate = quotient(evidence.begun_in_watch, to_seconds(recording_.length()));
        const auto executions = static_cast<double>(profile.executions);
        constexpr double sightings_that_miss_none = 3;
        constexpr double young_share = 0.25;
        if (quotient(profile.sightings, executions) >= sightings_that_miss_none) {
            profile.rate_variance = quotient(profile.rate * profile.rate, 10 * executions);
            return;
        }
        const double young = young_share * quotient(profile.sightings, recording_.samples.size());
        profile.rate = std::max(profile.rate,
                                quotient(young, to_seconds(quantile(evidence.ages, young_share))));
        profile.rate_variance = quotient(profile.rate * profile.rate, young_share * executions);
    }

    void conclude(Profile& profile, const Evidence& evidence, bool has_blocks) const {
        estimate_rate(profile, evidence);
        profile.start = quantile(evidence.starts, 0.5);
        profile.age = quantile(evidence.ages, 0.5);
        // In the extended protocol even a lone statement starts after its transaction does.
        if (evidence.then_idle + evidence.then_idle_in_transaction > 0)
            profile.is_in_block = evidence.then_idle_in_transaction > evidence.then_idle;
        else if (!evidence.starts.empty())
            profile.is_in_block = has_blocks && profile.start > Duration::zero();

        // Most sightings of a running statement have only the locks that it has taken so far.
        for (const auto& sets : evidence.lock_sets)
            if (!sets.empty() && profile.locks == nullptr)
                profile.locks = &recording_.lock_sets[quantile(sets, 0.95).second];
        profile.locks_may_grow = evidence.lock_sets[0].empty();
        if (profile.statement->planned_locks && !profile.is_in_block.value_or(false)) {
            profile.locks = &recording_.lock_sets[*profile.statement->planned_locks];
            profile.locks_may_grow = false;
        }

        const auto queue = std::ranges::max_element(
            evidence.queues, {}, [](const auto& counted) { return counted.second; });
        if (queue != evidence.queues.end() && queue->first.first != 0) profile.queue = queue->first;
    }

    struct Latest {
        const Activity* session = nullptr;
        std::set<std::uint32_t> in_transaction; // The statements seen so far.
        bool has_counted_key = false;
    };

    const Recording& recording_;
    const Relations& relations_;
    std::vector<Profile> profiles_;
    std::vector<Evidence> evidence_;
    std::map<Pid, Latest> latest_;
};

}

Relations::Relations(const Catalog& catalog) : catalog_(catalog) {
    for (const Relation& relation : catalog)
        if (!relation.is_index() && !relation.relname.empty())
            by_name_.emplace(relation.relname, relation.oid);
}

Oid Relations::named(const std::string& relname, const LockSet& locks) const {
    const auto [first, end] = by_name_.equal_range(relname);
    if (first == end) return 0;
    if (std::next(first) != end)
        for (const Hold& hold : locks)
            if (const Relation* const relation = catalog_.find(hold.id);
                hold.type == LockTagType::relation && relation != nullptr &&
                relation->relname == relname)
                return hold.id;
    return first->second;
}

Oid Relations::table_of(Oid oid) const {
    const Relation* const relation = catalog_.find(oid);
    return relation != nullptr ? catalog_.root_of(catalog_.table_of(*relation)).oid : 0;
}

Relations::Signature Relations::signature(const LockSet& locks) const {
    Signature tables;
    for (const Hold& hold : locks) {
        const Relation* const relation = catalog_.find(hold.id);
        if (hold.type == LockTagType::advisory)
            tables.emplace(0, hold.mode);
        else if (relation != nullptr &&
                 (relation->is_table() || relation->kind == RelationKind::view))
            tables.emplace(table_of(hold.id), hold.mode);
    }
    return tables;
}

std::string Profile::label() const {
    return statement->query_id == 0 ? outline().name()
                                    : fmt::format("{} [{}]", outline().name(), statement->query_id);
}

std::vector<Profile> profile_statements(const Recording& recording, const Relations& relations) {
    return Profiler(recording, relations).profiles();
}

}
