#include "contention.hpp"

#include "pgcontend/stats/result.hpp"

#include <algorithm>
#include <functional>
#include <span>

namespace pgcontend::diagnosis {
namespace {

using Action = step::Row::Action;
using Basis = Hotspot::Basis;
using Part = SeenTransaction::Part;
using KeyCounts = std::map<std::uint32_t, std::size_t>;

constexpr std::size_t most_hot_keys = 100; // Their shares must fit in one word of a workload file.
constexpr std::size_t most_hotspots = max_keys - 1; // Each has a key of its own.

step::Row row_request(Action action, RowMode mode, WaitPolicy wait = WaitPolicy::block) {
    return {{}, action, mode, wait};
}

std::optional<step::Row> row_step_of(const sql::Outline& outline) {
    using enum sql::Outline::Rows;
    const auto locking = [&](RowMode mode) {
        const bool is_queue = outline.takes_first && mode >= RowMode::no_key_update;
        return row_request(is_queue ? Action::dequeue : Action::lock, mode,
                           outline.skips_locked ? WaitPolicy::skip_locked : WaitPolicy::block);
    };
    switch (outline.rows) {
    case key_share:
        return locking(RowMode::key_share);
    case share:
        return locking(RowMode::share);
    case no_key_update:
        return locking(RowMode::no_key_update);
    case for_update:
        return locking(RowMode::update);
    case upsert:
        return row_request(Action::upsert, RowMode::no_key_update);
    case update:
    case remove:
        if (outline.skips_locked || outline.takes_first) return locking(RowMode::update);
        if (outline.rows == remove) return row_request(Action::remove, RowMode::update);
        return row_request(Action::update, RowMode::no_key_update);
    case insert:
    case none:
        break;
    }
    return std::nullopt;
}

RowMode row_mode_of(LockMode tuple_mode) {
    for (const RowMode mode : {RowMode::key_share, RowMode::share, RowMode::no_key_update})
        if (tuple_lock_mode(mode) == tuple_mode) return mode;
    return RowMode::update;
}

// A key that came up once or twice may have done so by chance.
std::vector<double> hot_shares(const KeyCounts& counts, std::size_t total) {
    constexpr std::size_t least_sightings = 12;
    constexpr std::size_t least_repeats = 3;
    std::vector<double> shares;
    for (const auto& [key, count] : counts)
        if (count >= least_repeats && total >= least_sightings)
            shares.push_back(quotient(count, total));
    std::ranges::sort(shares, std::greater{});
    shares.resize(std::min(shares.size(), most_hot_keys));
    return shares;
}

std::vector<double> even_shares(std::size_t count) {
    std::vector<double> shares(count, 1 / static_cast<double>(count));
    return shares;
}

class Finder {
public:
    Finder(const Recording& recording, const Relations& relations, const Traffic& traffic)
        : recording_(recording), relations_(relations), traffic_(traffic) {}

    Contention find() && {
        for_each_part([&](const Part& part) { add_waits(part); });
        const std::size_t contended = found_.hotspots.size();
        for_each_part([&](const Part& part) { add_claims(part, contended); });
        for (std::size_t number = 0; number < found_.hotspots.size(); ++number)
            shape(number);
        return std::move(found_);
    }

private:
    void for_each_part(const std::function<void(const Part&)>& use) const {
        for (const SeenTransaction& transaction : traffic_.transactions)
            std::ranges::for_each(transaction.parts, use);
    }

    // Nothing if there are too many already.
    std::optional<std::size_t> hotspot_for(Oid table) {
        std::vector<Hotspot>& hotspots = found_.hotspots;
        const auto place = static_cast<std::size_t>(
            std::ranges::find(hotspots, table, &Hotspot::table) - hotspots.begin());
        if (place == most_hotspots) return std::nullopt;
        if (place == hotspots.size())
            hotspots.push_back(
                {table, table == 0 ? "advisory locks" : relations_.catalog().relation(table).name});
        return place;
    }

    Oid target_of(const Part& part) const {
        const Oid table =
            relations_.table_of(relations_.named(part.profile->outline().table, part.takes));
        return table != 0 && relations_.catalog().relation(table).is_table() ? table : 0;
    }

    // Those that it locks in `mode` without naming them as its target.
    std::vector<Oid> others_locked(const Part& part, LockMode mode) const {
        std::vector<Oid> tables;
        for (const auto& [table, held] : relations_.signature(part.takes))
            if (held == mode && table != 0 && table != target_of(part) &&
                relations_.catalog().relation(table).is_table())
                tables.push_back(table);
        return tables;
    }

    // An INSERT waits for the parent of a foreign key, if anybody locks that so strongly.
    Oid table_awaited(const Part& part) const {
        if (part.profile->queue) return part.profile->queue->first;
        if (row_step_of(part.profile->outline()) && target_of(part) != 0) return target_of(part);
        Oid parent = 0;
        const std::vector<Oid> parents = others_locked(part, LockMode::row_share);
        for_each_part([&](const Part& other) {
            const auto row = row_step_of(other.profile->outline());
            if (row && row->mode == RowMode::update &&
                (part.profile->locks == nullptr ||
                 std::ranges::count(parents, target_of(other)) > 0))
                parent = target_of(other);
        });
        if (parent != 0) return parent;
        const std::vector<Oid> written = others_locked(part, LockMode::row_exclusive);
        return written.empty() ? target_of(part) : written.front();
    }

    void add_waits(const Part& part) {
        const auto add = [&](Oid table, double waiters) {
            if (const auto number = hotspot_for(table)) found_.hotspots[*number].waiters += waiters;
        };
        const Sessions& sessions = part.profile->sessions;
        if (sessions[Spent::advisory] > 0) add(0, sessions[Spent::advisory]);
        if (const Oid table = sessions[Spent::rows] > 0 ? table_awaited(part) : 0)
            add(table, sessions[Spent::rows]);
    }

    void add_advisory_claim(const Part& part) {
        const Profile& profile = *part.profile;
        const std::string& function = profile.outline().function;
        const auto held = std::ranges::find(part.takes, LockTagType::advisory, &Hold::type);
        if (profile.sessions[Spent::advisory] == 0 && !function.starts_with("pg_advisory_lock") &&
            !function.starts_with("pg_advisory_xact_lock"))
            return;
        LockMode mode = function.ends_with("_shared") ? LockMode::share : LockMode::exclusive;
        if (function.empty() && held != part.takes.end()) mode = held->mode;
        if (profile.awaited && profile.awaited->type == LockTagType::advisory)
            mode = profile.awaited->mode;
        if (const auto number = hotspot_for(0))
            found_.claims[profile.number].push_back({.hotspot = *number, .mode = mode});
    }

    // Foreign keys, triggers and functions lock rows that no statement names. Those are followed
    // only into the first `contended` hotspots, at which somebody waited.
    void add_claims(const Part& part, std::size_t contended) {
        const Profile& profile = *part.profile;
        if (found_.claims.contains(profile.number)) return; // Another transaction runs it too.
        add_advisory_claim(part);
        std::map<Oid, step::Row> rows;
        const auto is_contended = [&](Oid table) {
            return std::ranges::count(std::span(found_.hotspots).first(contended), table,
                                      &Hotspot::table) > 0;
        };
        for (const Oid table : others_locked(part, LockMode::row_share))
            if (is_contended(table)) rows[table] = row_request(Action::lock, RowMode::key_share);
        for (const Oid table : others_locked(part, LockMode::row_exclusive))
            if (is_contended(table))
                rows[table] = row_request(Action::update, RowMode::no_key_update);
        if (const auto row = row_step_of(profile.outline()); row && target_of(part) != 0)
            rows[target_of(part)] = *row;

        if (const Oid table = profile.sessions[Spent::rows] > 0 ? table_awaited(part) : 0) {
            const bool is_insert = profile.outline().rows == sql::Outline::Rows::insert;
            const step::Row guess = !is_insert ? row_request(Action::lock, RowMode::no_key_update)
                                    : table == target_of(part)
                                        ? row_request(Action::insert, RowMode::update)
                                        : row_request(Action::lock, RowMode::key_share);
            step::Row& row = rows.try_emplace(table, guess).first->second;
            if (profile.queue) row.mode = std::max(row.mode, row_mode_of(profile.queue->second));
        }
        for (const auto& [table, row] : rows)
            if (const auto number = hotspot_for(table))
                found_.claims[profile.number].push_back({*number, row});
    }

    const Claim* claim_on(std::size_t hotspot, const Profile& profile) const {
        const auto claims = found_.claims.find(profile.number);
        if (claims == found_.claims.end()) return nullptr;
        const auto claim = std::ranges::find(claims->second, hotspot, &Claim::hotspot);
        return claim != claims->second.end() ? &*claim : nullptr;
    }

    std::vector<double> shares_of_constants(std::size_t hotspot) const {
        KeyCounts counts;
        std::size_t total = 0;
        for_each_part([&](const Part& part) {
            if (!claim_on(hotspot, *part.profile) ||
                target_of(part) != found_.hotspots[hotspot].table)
                return;
            for (const auto& [key, count] : part.profile->keys) {
                counts[key] += count;
                total += count;
            }
        });
        return hot_shares(counts, total);
    }

    // A key that only one session ever holds, as in the election of a leader, is no traffic.
    std::vector<double> shares_of_advisory_keys(Hotspot& hotspot) const {
        std::map<std::uint32_t, std::set<Pid>> users;
        KeyCounts counts, counts_between;
        std::size_t looks = 0;
        for (const Sample& sample : recording_.samples) {
            if (!sample.look) continue;
            ++looks;
            for (const observe::Holder& holder : sample.look->holders) {
                if (holder.awaited && holder.awaited->type == LockTagType::advisory)
                    users[holder.awaited->id].insert(holder.pid);
                const Activity* const session = sample.find(holder.pid);
                if (!holder.lock_set || session == nullptr) continue;
                for (const Hold& hold : recording_.lock_sets[*holder.lock_set]) {
                    if (hold.type != LockTagType::advisory) continue;
                    users[hold.id].insert(holder.pid);
                    ++counts[hold.id];
                    const bool is_at_other_work = session->xact_start == session->query_start &&
                                                  !found_.claims.contains(session->statement);
                    if (session->state == Activity::State::idle || is_at_other_work)
                        ++counts_between[hold.id];
                }
            }
        }
        std::size_t total = 0;
        std::erase_if(counts, [&](const auto& counted) {
            const bool is_private = users[counted.first].size() < 2;
            if (!is_private || 2 * counted.second < looks) total += counted.second;
            return is_private;
        });
        for (const auto& [key, count] : counts)
            hotspot.held_between_transactions += quotient(counts_between[key], looks);
        return hot_shares(counts, total);
    }

    // With one hot row, a session waits whenever two want it. With many, two mostly hold at once.
    bool has_one_holder(std::size_t hotspot) const {
        std::set<std::uint32_t> claiming, after;
        for (const SeenTransaction& transaction : traffic_.transactions)
            for (bool holds = false; const Part& part : transaction.parts) {
                if (holds) after.insert(part.profile->number);
                const Claim* const claim = claim_on(hotspot, *part.profile);
                if (claim == nullptr || claim->row.mode < RowMode::no_key_update ||
                    claim->mode != LockMode::exclusive)
                    continue;
                claiming.insert(part.profile->number);
                holds = true;
            }

        std::size_t held = 0, shared = 0, awaited = 0;
        for (const Sample& sample : recording_.samples) {
            const std::vector<Spent> spent = spent_in(recording_, sample);
            std::size_t holders = 0, waiters = 0;
            for (std::size_t at = 0; at < spent.size(); ++at) {
                const std::uint32_t statement = sample.sessions[at].statement;
                const bool has_got_it =
                    spent[at] == Spent::idle_in_transaction || spent[at] == Spent::commit;
                if (spent[at] == Spent::idle) continue;
                if (after.contains(statement) || (claiming.contains(statement) && has_got_it))
                    ++holders;
                else if (claiming.contains(statement) && spent[at] != Spent::cpu)
                    ++waiters;
            }
            held += holders > 0 && waiters > 0 ? 1 : 0;
            shared += holders > 1 ? 1 : 0;
            awaited += waiters > 0 ? 1 : 0;
        }
        // If the holder is seldom in sight, a second one would not be either.
        constexpr std::size_t least_collisions = 4;
        return held >= least_collisions && 3 * held >= awaited && 10 * shared <= awaited;
    }

    // From how often two waiters are behind the same session.
    std::size_t count_queues(Spent kind) const {
        double pairs = 0, pairs_together = 0;
        for (const Sample& sample : recording_.samples) {
            std::map<Pid, double> queues;
            double waiters = 0;
            for (const auto& [waiter, blockers] : sample.blockers) {
                const Activity* const session = sample.find(waiter);
                if (session == nullptr || spent_in(recording_.waits[session->wait]) != kind)
                    continue;
                Pid root = waiter;
                for (int depth = 0; depth < 8 && sample.blockers.contains(root) &&
                                    !sample.blockers.at(root).empty();
                     ++depth)
                    root = sample.blockers.at(root).front();
                pairs += waiters++;
                pairs_together += queues[root]++;
            }
        }
        constexpr double least_pairs = 20;
        if (pairs < least_pairs) return 1;
        return std::min(static_cast<std::size_t>(pairs / std::max(pairs_together, 1.0)),
                        most_hot_keys);
    }

    std::uint64_t rows_of(Oid table) const {
        std::uint64_t rows = 0;
        for (const Oid oid :
             table != 0 ? relations_.catalog().with_partitions(table) : std::vector<Oid>{})
            if (relations_.catalog().relation(oid).has_file())
                rows += relations_.catalog().relation(oid).rows;
        return rows;
    }

    void shape(std::size_t number) {
        Hotspot& hotspot = found_.hotspots[number];
        const std::uint64_t rows = rows_of(hotspot.table);
        hotspot.shares =
            hotspot.table == 0 ? shares_of_advisory_keys(hotspot) : shares_of_constants(number);
        if (!hotspot.shares.empty()) {
            hotspot.basis = Basis::keys;
        } else if (hotspot.waiters > 0 && has_one_holder(number)) {
            hotspot.basis = Basis::one_holder;
            hotspot.shares = {1};
        } else if (rows > 0 && rows <= most_hot_keys) {
            hotspot.basis = Basis::table_size;
            hotspot.shares = even_shares(rows);
        } else if (hotspot.waiters > 0) {
            hotspot.basis = Basis::waits;
            hotspot.shares =
                even_shares(count_queues(hotspot.table == 0 ? Spent::advisory : Spent::rows));
        }
    }

    const Recording& recording_;
    const Relations& relations_;
    const Traffic& traffic_;
    Contention found_;
};

}

Contention find_contention(const Recording& recording, const Relations& relations,
                           const Traffic& traffic) {
    return Finder(recording, relations, traffic).find();
}

}
