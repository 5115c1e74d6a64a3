// A sample seldom catches one transaction twice, so which statements belong together is inferred.
// Locks only accumulate, so a later statement holds all that an earlier one did; it starts after
// the earlier one has ended; and both run equally often. A statement that several transactions run
// is divided among them, so that all time is counted once.
#include "assembly.hpp"

#include "pgcontend/sql/locks.hpp"
#include "pgcontend/stats/result.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace pgcontend::diagnosis {
namespace {

using Rows = sql::Outline::Rows;

// Fewer are a job or a person, whose rate is not known.
constexpr std::size_t least_executions = 3;

LockMode mode_on_target(const sql::Outline& outline) {
    if (outline.writes()) return LockMode::row_exclusive;
    return outline.rows != Rows::none ? LockMode::row_share : LockMode::access_share;
}

// Whether one typically starts after the other has ended.
bool are_apart(const Profile& a, const Profile& b) {
    return a.start >= b.start + b.age / 2 || b.start >= a.start + a.age / 2;
}

class Assembler {
public:
    Assembler(const Relations& relations, const std::vector<Profile>& profiles,
              std::list<Profile>& portions)
        : relations_(relations), profiles_(profiles), portions_(portions) {}

    std::vector<SeenTransaction> assemble(std::vector<const Profile*> statements, double tps) {
        // The last of a transaction's statements shows most of it, so the others are fitted to it.
        std::ranges::stable_sort(statements, std::greater{}, [&](const Profile* profile) {
            return std::tuple(profile->is_in_block.has_value(), profile->locks != nullptr,
                              signature_of(*profile).size(), profile->start);
        });
        const auto shared = std::ranges::stable_partition(statements, [&](const Profile* profile) {
            return !has_several_transactions(*profile);
        });
        for (const Profile* profile : shared)
            for (const auto& [locks, times] : profile->lock_sets)
                if (times > 0) seen_at_shared_.insert(relations_.signature(*locks));
        for (const Profile* profile : std::span(statements.begin(), shared.begin()))
            place(*profile);
        for (const Profile* profile : shared)
            divide(*profile);
        for (const Profile& profile : profiles_)
            add_later_locks(profile);
        split_off_surpluses(tps);

        std::vector<SeenTransaction> transactions;
        transactions.reserve(chains_.size());
        for (Chain& chain : chains_)
            transactions.push_back(finish(chain));
        return transactions;
    }

private:
    struct Chain {
        std::vector<const Profile*> members; // The first is the one that the others were fitted to.
        Relations::Signature signature;
        const LockSet* locks = nullptr;
        bool is_block = false;
        double least_rate = 0;

        double rate() const {
            std::vector<const Profile*> by_rate = members;
            std::ranges::sort(by_rate, {}, &Profile::rate);
            return std::max(by_rate[(by_rate.size() - 1) / 2]->rate, least_rate);
        }
        // A statement that was too quick to be caught could be in one.
        bool may_be_block() const { return is_block || !members.front()->is_in_block.has_value(); }
        double times_seen_with(const Profile& profile) const {
            double times = 0;
            for (const Profile* member : members)
                if (const auto seen = profile.shares_block.find(member->number);
                    seen != profile.shares_block.end())
                    times += static_cast<double>(seen->second);
            return times;
        }
    };

    Relations::Signature signature_of(const Profile& profile) const {
        if (profile.locks != nullptr) return relations_.signature(*profile.locks);
        const Oid table = relations_.named(profile.outline().table);
        if (table == 0) return {};
        return {{relations_.table_of(table), mode_on_target(profile.outline())}};
    }

    // A statement that several transactions run is seen with each of these, and never with both.
    bool are_rivals(const Relations::Signature& a, const Relations::Signature& b) const {
        bool has_a = false, has_b = false;
        for (const Relations::Signature& seen : seen_at_shared_) {
            const bool with_a = std::ranges::includes(seen, a);
            const bool with_b = std::ranges::includes(seen, b);
            if (with_a && with_b) return false;
            has_a |= with_a;
            has_b |= with_b;
        }
        return has_a && has_b;
    }

    // How well `profile` fits into `chain`. Zero: not at all.
    double affinity(const Profile& profile, const Chain& chain) const {
        const Profile& last = *chain.members.front();
        const double together = chain.times_seen_with(profile);
        const bool are_counted = profile.statement->calls && last.statement->calls;
        const double likeness =
            quotient(std::min(profile.rate, last.rate), std::max(profile.rate, last.rate));
        if (together > 0) return 3 + together + likeness;
        if (are_counted && likeness < 0.5) return 0;

        const Relations::Signature own = signature_of(profile);
        const bool is_held = std::ranges::includes(chain.signature, own);
        if (!is_held && are_rivals(own, chain.signature)) return 0;
        // The counts of one transaction's statements differ only by those that were under way.
        if (are_counted && likeness > 0.98 && (is_held || !profile.locks || !last.locks))
            return 1 + 1 / (1 + std::abs(*profile.statement->calls - *last.statement->calls) / 2) +
                   (is_held ? 0.3 : 0);
        // Two transactions may lock the same tables, and then only the order tells them apart.
        return is_held && are_apart(profile, last) && profile.is_in_block && last.locks != nullptr
                   ? likeness
                   : 0;
    }

    void place(const Profile& profile) {
        Chain* best = nullptr;
        double best_affinity = 0;
        for (Chain& chain : chains_) {
            if (!chain.is_block || profile.is_in_block == false) continue;
            if (const double value = affinity(profile, chain); value > best_affinity) {
                best = &chain;
                best_affinity = value;
            }
        }
        if (best == nullptr)
            best = &chains_.emplace_back(
                Chain{{}, signature_of(profile), nullptr, profile.is_in_block.value_or(false)});
        best->members.push_back(&profile);
        if (profile.locks != nullptr && best->locks == nullptr) best->locks = profile.locks;
    }

    // It is seen with tables that no one transaction could hold in turn, or with two statements
    // that take the same place and never meet.
    bool has_several_transactions(const Profile& profile) const {
        if (profile.is_in_block != true) return false;
        Relations::Signature largest;
        for (const auto& [locks, times] : profile.lock_sets) {
            if (times == 0) continue;
            Relations::Signature signature = relations_.signature(*locks);
            if (signature.size() > largest.size()) signature.swap(largest);
            if (!std::ranges::includes(largest, signature)) return true;
        }
        constexpr std::size_t least_meetings_expected = 2;
        for (const auto& [one, with_one] : profile.shares_block)
            for (const auto& [other, with_other] : profile.shares_block)
                if (one < other &&
                    with_one * with_other >= least_meetings_expected * profile.executions &&
                    is_traffic(profiles_[one]) && is_traffic(profiles_[other]) &&
                    !profiles_[one].shares_block.contains(other) &&
                    !are_apart(profiles_[one], profiles_[other]))
                    return true;
        return false;
    }

    // The transaction that `locks` add least to, if they could be its own at a later point.
    Chain* holder_of(const LockSet& locks) {
        const Relations::Signature signature = relations_.signature(locks);
        Chain* best = nullptr;
        for (Chain& chain : chains_)
            if (std::ranges::includes(signature, chain.signature) &&
                2 * chain.signature.size() >= signature.size() &&
                (best == nullptr || std::pair(chain.signature.size(), chain.is_block) >
                                        std::pair(best->signature.size(), best->is_block)))
                best = &chain;
        return best;
    }

    // It is taken to last as long in each. So the locks that it is seen with tell how often each
    // runs, which may be far more often than their other statements were caught.
    void divide(const Profile& profile) {
        std::map<Chain*, std::size_t> users;
        for (Chain& chain : chains_)
            if (chain.times_seen_with(profile) > 0) users[&chain] = 0;
        std::size_t caught = 0;
        for (const auto& [locks, times] : profile.lock_sets)
            if (Chain* const chain = times > 0 ? holder_of(*locks) : nullptr;
                chain != nullptr && chain->may_be_block()) {
                users[chain] += times;
                caught += times;
            }
        if (users.size() < 2) return place(profile);

        constexpr std::size_t least_caught = 12;
        double rate = 0;
        for (const auto& [chain, times] : users) {
            if (caught >= least_caught && !profile.statement->calls)
                chain->least_rate =
                    std::max(chain->least_rate, profile.rate * quotient(times, caught));
            rate += chain->rate();
        }
        for (const auto& [chain, times] : users) {
            Profile& portion = portions_.emplace_back(profile);
            portion.rate = chain->rate();
            portion.sessions *= portion.rate / rate;
            portion.locks = nullptr;
            portion.shares_block.clear();
            chain->members.push_back(&portion);
            chain->is_block = true;
        }
    }

    // A statement that runs more often than the rest of its transaction is in a loop, or else in
    // another transaction too. It is the latter if the server counted that many more than we have.
    void split_off_surpluses(double tps) {
        for (const Chain& chain : chains_)
            tps -= chain.rate();
        std::vector<Chain> others;
        for (Chain& chain : chains_) {
            const double rate = chain.rate();
            for (const Profile*& member : chain.members) {
                const double surplus = member->rate - rate;
                const double noise = 3 * std::sqrt(member->rate_variance);
                if (surplus < member->rate / 4 || surplus < noise || surplus > 1.5 * tps) continue;
                tps -= surplus;
                Profile& apart = portion_of(*member, surplus);
                apart.locks = nullptr;
                others.push_back({{&apart}, signature_of(apart), nullptr, chain.is_block});
                member = &portion_of(*member, rate);
            }
        }
        chains_.insert(chains_.end(), others.begin(), others.end());
    }

    Profile& portion_of(const Profile& whole, double rate) {
        Profile& portion = portions_.emplace_back(whole);
        portion.rate = rate;
        portion.sessions *= rate / whole.rate;
        return portion;
    }

    // A transaction's last statement may be too quick to catch. Its locks are still held at COMMIT,
    // and a session that moved on during a look shows them too.
    void add_later_locks(const Profile& profile) {
        const bool is_commit = profile.outline().kind == sql::Outline::Kind::commit;
        // A running write holds its table's indexes for a moment, so only more tables count.
        const auto extent = [&](const LockSet& locks, std::size_t times) {
            return std::pair(relations_.signature(locks).size(),
                             is_commit && times > 0 ? locks.size() : 0);
        };
        for (const auto& [locks, times] : profile.lock_sets) {
            Chain* const chain = holder_of(*locks);
            if (chain == nullptr || !chain->is_block ||
                (chain->locks != nullptr && extent(*locks, times) <= extent(*chain->locks, times)))
                continue;
            if (is_commit ||
                std::ranges::count(chain->members, profile.number, &Profile::number) > 0)
                chain->locks = locks;
        }
    }

    // What planning it would lock, if it prunes to one partition.
    LockSet guess_locks(const sql::Outline& outline) const {
        const Catalog& catalog = relations_.catalog();
        LockSet locks;
        for (const std::string& name : outline.tables) {
            const LockMode mode =
                name == outline.table ? mode_on_target(outline) : LockMode::access_share;
            for (Oid table = relations_.named(name); table != 0;) {
                const std::vector<Oid> partitions = catalog.partitions_of(table);
                const bool opens_indexes =
                    partitions.empty() && (name != outline.table || outline.rows != Rows::insert);
                for (const Oid oid :
                     opens_indexes ? sql::opened_by_planner_only(catalog, table) : sql::Oids{table})
                    locks.push_back({LockTagType::relation, mode, oid, true});
                table = partitions.empty() ? 0 : partitions.back();
            }
        }
        return locks;
    }

    // A statement that was caught while it was planned has yet to open some of its indexes.
    void add_indexes_to_come(SeenTransaction::Part& part) const {
        const Catalog& catalog = relations_.catalog();
        const sql::Outline& outline = part.profile->outline();
        if (!part.profile->locks_may_grow || outline.has_parameters) return;
        for (const Hold& guess : guess_locks(outline)) {
            const auto holds = [&](Oid oid) {
                return std::ranges::any_of(part.takes, [&](const Hold& hold) {
                    return hold.id == oid && hold.mode == guess.mode;
                });
            };
            if (!holds(guess.id) && holds(catalog.table_of(catalog.relation(guess.id)).oid))
                part.takes.push_back(guess);
        }
    }

    // A quick statement is caught seldom or never, and mostly when it was held up. But it comes
    // before any that is seen to hold its table's lock. With no sign at all, it is put last.
    Duration start_within(const Chain& chain, const Profile& profile) const {
        constexpr std::size_t executions_for_a_median = 10;
        Duration start = profile.is_in_block ? profile.start : Duration::max();
        const Oid table = relations_.named(profile.outline().table);
        if (profile.executions >= executions_for_a_median || table == 0) return start;

        const std::pair lock(relations_.table_of(table), mode_on_target(profile.outline()));
        const auto shows_lock = [&](const auto& seen) {
            return seen.second > 0 && relations_.signature(*seen.first).contains(lock);
        };
        std::optional<Duration> first_holder;
        for (const Profile* other : chain.members) {
            if (other == &profile) continue;
            if (std::ranges::count(other->outline().tables, profile.outline().table) > 0)
                return start;
            if (other->executions >= executions_for_a_median &&
                std::ranges::any_of(other->lock_sets, shows_lock))
                first_holder = std::min(first_holder.value_or(Duration::max()), other->start);
        }
        return first_holder ? std::min(start, *first_holder - Duration(1)) : start;
    }

    SeenTransaction finish(Chain& chain) const {
        SeenTransaction transaction;
        transaction.is_block = chain.is_block;
        transaction.rate = chain.rate();
        std::map<const Profile*, Duration> starts;
        for (const Profile* profile : chain.members)
            starts[profile] = start_within(chain, *profile);
        std::ranges::stable_sort(chain.members, {},
                                 [&](const Profile* profile) { return starts[profile]; });
        LockSet left = chain.locks != nullptr ? *chain.locks : LockSet{};
        std::set<Oid> tables;
        for (const Hold& hold : left)
            tables.insert(relations_.table_of(hold.id));

        for (const Profile* profile : chain.members) {
            SeenTransaction::Part part{profile};
            const Relations::Signature own = signature_of(*profile);
            const auto is_later = [&](const Hold& hold) {
                if (profile == chain.members.back()) return false;
                const Oid table =
                    hold.type == LockTagType::advisory ? 0 : relations_.table_of(hold.id);
                return !own.contains({table, hold.mode});
            };
            const auto taken = std::ranges::stable_partition(left, is_later);
            part.takes.assign(taken.begin(), taken.end());
            left.erase(taken.begin(), taken.end());

            if (const Oid table = relations_.named(profile->outline().table);
                table != 0 && tables.insert(relations_.table_of(table)).second) {
                std::ranges::copy(guess_locks(profile->outline()), std::back_inserter(part.takes));
                transaction.locks_were_seen = false;
            }
            if (!chain.is_block) add_indexes_to_come(part);
            if (profile->awaited && profile->awaited->type == LockTagType::relation)
                part.takes.push_back(*profile->awaited);
            transaction.parts.push_back(std::move(part));
        }
        return transaction;
    }

    const Relations& relations_;
    const std::vector<Profile>& profiles_;
    std::list<Profile>& portions_;
    std::set<Relations::Signature> seen_at_shared_;
    std::vector<Chain> chains_;
};

}

bool is_traffic(const Profile& profile) {
    return profile.outline().kind == sql::Outline::Kind::work && profile.rate > 0 &&
           std::max<double>(profile.statement->calls.value_or(0),
                            static_cast<double>(profile.executions)) >= least_executions;
}

std::vector<SeenTransaction> assemble(const std::vector<const Profile*>& statements, double tps,
                                      const Relations& relations,
                                      const std::vector<Profile>& profiles,
                                      std::list<Profile>& portions) {
    return Assembler(relations, profiles, portions).assemble(statements, tps);
}

}
