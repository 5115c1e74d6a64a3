#include "steps.hpp"

#include "pgcontend/workload/allocation_sizes.hpp"

#include <algorithm>
#include <set>

namespace pgcontend::capture {
namespace {

using namespace allocation_sizes; // The server does not show its own.
using Work = step::Compute::Kind;
using Context = step::Allocate::Context;
using Pick = step::Read::Pick;

constexpr std::uint64_t max_single_reads = 32;   // More become sweeps of the relation,
constexpr std::uint64_t max_sweeps = 1000;       // and the rest are left to the compute time.
constexpr std::uint32_t children_per_page = 200; // Of a B-tree's inner pages, roughly.
constexpr std::uint64_t max_advisory_keys = 1 << 30;

bool is_relation(const HeldLock& lock) {
    return lock.type == LockTagType::relation;
}

using KeySightings = std::map<std::int64_t, std::uint64_t>;

// All from the lowest to the highest, unless they repeat far too often for that, as hashes of a few
// names do. Then it is as many as would repeat that often.
std::uint64_t keys_in_use(const KeySightings& keys) {
    const std::uint64_t span = static_cast<std::uint64_t>(keys.rbegin()->first) -
                               static_cast<std::uint64_t>(keys.begin()->first);
    const std::uint64_t range = std::min(span, max_advisory_keys - 1) + 1;
    std::uint64_t samples = 0, equal_pairs = 0;
    for (const auto& [key, times] : keys) {
        samples += times;
        equal_pairs += times * (times - 1);
    }
    if (equal_pairs == 0) return range;
    const std::uint64_t estimate =
        std::max<std::uint64_t>(samples * (samples - 1) / equal_pairs, keys.size());
    return estimate * 4 < range ? estimate : range;
}

}

LockCount count_locks(const Execution& execution) {
    LockCount count;
    for (const Effect& effect : execution)
        for (const HeldLock& lock : effect.taken) {
            count.total += is_relation(lock) ? 1 : 0;
            count.fastpath += lock.fastpath ? 1 : 0;
        }
    return count;
}

const Execution& typical_sample(const Variant& variant) {
    std::map<LockCount, std::size_t> frequency;
    for (const Execution& sample : variant.samples)
        ++frequency[count_locks(sample)];
    return *std::ranges::max_element(variant.samples, {}, [&](const Execution& sample) {
        return frequency[count_locks(sample)];
    });
}

std::vector<Step> StepMaker::steps_of(const Variant& variant, RowSteps rows) {
    steps_.clear();
    samples_locking_.clear();
    last_chosen_.clear();
    advisory_targets_.clear();
    keyed_session_locks_.clear();
    for (const Execution& sample : variant.samples) {
        std::set<Oid> locked;
        for (const Effect& effect : sample)
            for (const HeldLock& lock : effect.taken)
                if (is_relation(lock) && locked.insert(lock.oid).second)
                    ++samples_locking_[lock.oid];
    }
    for (auto& [oid, samples] : samples_locking_)
        if (samples == variant.samples.size()) samples = always;

    const Execution& typical = typical_sample(variant);
    bool commit_is_due = false; // The last one is implied.
    for (std::size_t command = 0; command < typical.size(); ++command) {
        const Effect& effect = typical[command];
        if (commit_is_due && (effect.round_trip || effect.sent || effect.savepoints.opens ||
                              effect.sleep > Duration::zero())) {
            steps_.emplace_back(step::Commit{});
            commit_is_due = false;
        }
        find_choices(variant, typical, command);
        find_advisory_keys(variant, effect, command);
        add_effect(effect, rows[command]);
        commit_is_due |= effect.commits;
    }
    return std::move(steps_);
}

// Finds the partitions that the key picks: those that only some samples lock or read.
void StepMaker::find_choices(const Variant& variant, const Execution& typical,
                             std::size_t command) {
    std::map<Oid, std::size_t> samples_reading;
    for (const Execution& sample : variant.samples)
        for (const auto& [oid, access] : sample[command].accesses)
            ++samples_reading[oid];

    using TablesByFamily = std::map<std::uint32_t, std::set<Oid>>;
    const auto varying_in = [&](const Execution& sample) {
        TablesByFamily tables;
        const auto add = [&](Oid oid) {
            const Oid table = layout_.place(oid).table;
            tables[layout_.place(table).family.first].insert(table);
        };
        for (const HeldLock& lock : sample[command].taken)
            if (is_relation(lock) && samples_locking_[lock.oid] != always) add(lock.oid);
        for (const auto& [oid, access] : sample[command].accesses)
            if (samples_reading[oid] < variant.samples.size()) add(oid);
        return tables;
    };

    std::map<std::uint32_t, std::map<std::uint32_t, std::size_t>> sightings; // By family, offset.
    for (const Execution& sample : variant.samples)
        for (const auto& [family, tables] : varying_in(sample))
            for (const Oid table : tables)
                ++sightings[family][layout_.place(table).offset()];

    choices_.clear();
    bool new_key = false;
    for (const auto& [family, tables] : varying_in(typical)) {
        // One key cannot pick several, so those stay as this sample had them.
        if (tables.size() > 1) continue;
        const Oid table = *tables.begin();
        const auto& seen = sightings[family];
        // If the same few came up again and again, the others are not in use.
        const bool all_were_seen =
            seen.size() * 4 <= variant.samples.size() &&
            std::ranges::none_of(seen, [](const auto& offset) { return offset.second == 1; });
        const std::uint32_t first = seen.begin()->first;
        choices_[table] = all_were_seen ? RelationChoice{first, seen.rbegin()->first - first + 1}
                                        : RelationChoice{0, layout_.place(table).family.count};
        new_key |= last_chosen_.contains(family) && last_chosen_[family] != table;
        last_chosen_[family] = table;
    }
    if (new_key) draw_key();
}

// An unlock finds its lock by the key, so what the old key chose is exchanged for the new one's.
void StepMaker::draw_key() {
    for (const auto& [held, lock] : keyed_session_locks_)
        steps_.emplace_back(step::Unlock{lock.target, lock.mode, lock.scope});
    steps_.emplace_back(step::DrawKey{});
    for (const auto& [held, lock] : keyed_session_locks_)
        steps_.emplace_back(lock);
}

void StepMaker::find_advisory_keys(const Variant& variant, const Effect& effect,
                                   std::size_t command) {
    for (std::size_t index = 0; index < effect.taken.size(); ++index) {
        const HeldLock& lock = effect.taken[index];
        if (lock.type != LockTagType::advisory) continue;
        KeySightings keys;
        for (const Execution& sample : variant.samples) {
            const auto& taken = sample[command].taken;
            if (taken.size() != effect.taken.size() || taken[index].type != lock.type) continue;
            ++keys[static_cast<std::int64_t>(taken[index].id)];
        }
        const auto low = static_cast<std::uint64_t>(keys.begin()->first);
        const std::uint64_t count = keys_in_use(keys);
        const auto [number, added] =
            advisory_numbers_.try_emplace({low, count}, next_advisory_number_);
        if (added) next_advisory_number_ += count;
        advisory_targets_[lock.id] = {lock.type, {}, 0, number->second, count};
        advisory_scopes_[lock.id] = lock.scope;
    }
}

void StepMaker::add_effect(const Effect& effect, const std::vector<TimedRowStep>& rows) {
    compute(Work::statement, effect.times.other + (effect.round_trip ? round_trip_ : Duration{}));
    steps_.insert(steps_.end(), effect.savepoints.rolled_back, step::RollbackToSavepoint{});
    steps_.insert(steps_.end(), effect.savepoints.released, step::ReleaseSavepoint{});
    if (effect.savepoints.opens) steps_.emplace_back(step::Savepoint{});
    // READ COMMITTED takes one snapshot to plan or bind a statement, and another to run it.
    const bool has_plan = effect.planned || effect.cached_plan;
    if (has_plan) steps_.emplace_back(step::Snapshot{});
    add_locks(effect);
    if (has_plan) steps_.emplace_back(step::Snapshot{});

    const auto passing = passing_index_locks(effect);
    for (const HeldLock& lock : passing)
        steps_.emplace_back(step::Lock{target_of(lock), lock.mode});
    if (effect.writes)
        steps_.emplace_back(step::Lock{{LockTagType::transaction, {}}, LockMode::exclusive});

    // An index that was only written to gets no read, so that a read always means a scan.
    std::vector<std::pair<Oid, Access>> accesses;
    for (const auto& [oid, access] : effect.accesses)
        if (!layout_.entry(oid).is_index() || access.scans > 0) accesses.emplace_back(oid, access);
    std::ranges::sort(accesses, {}, [&](const auto& access) {
        return std::pair(layout_.place(access.first).table,
                         !layout_.entry(access.first).is_index());
    });
    const Duration working = effect.sleeps ? Duration{} : effect.times.execution;
    for (const auto& [oid, access] : accesses) {
        add_reads(oid, access, effect.writes);
        compute(Work::execution, working / std::ssize(accesses));
    }
    if (accesses.empty()) compute(Work::execution, working);
    add_rows(rows, effect.times.execution - working);

    for (const HeldLock& lock : passing)
        steps_.emplace_back(step::Unlock{target_of(lock), lock.mode});
    for (const HeldLock& lock : effect.released) {
        if (lock.type != LockTagType::advisory || !advisory_targets_.contains(lock.id)) continue;
        steps_.emplace_back(step::Unlock{target_of(lock), lock.mode, advisory_scopes_[lock.id]});
        keyed_session_locks_.erase(lock);
    }
    if (!accesses.empty()) steps_.emplace_back(step::DeleteContext{Context::executor});
    if (effect.sleep > Duration::zero())
        steps_.emplace_back(
            step::Sleep{.time = effect.sleep, .idle = true, .varies = effect.sleep_varies});
}

void StepMaker::add_rows(const std::vector<TimedRowStep>& rows, Duration sleep) {
    Duration slept{};
    const auto sleep_until = [&](Duration time) {
        if (time > slept) steps_.emplace_back(step::Sleep{time - slept});
        slept = std::max(slept, time);
    };
    for (const auto& [step, progress] : rows) {
        sleep_until(from_seconds(to_seconds(sleep) * progress));
        steps_.push_back(step);
    }
    sleep_until(sleep);
}

// Half of the planning falls between the locks, as in the built-in workloads.
void StepMaker::add_locks(const Effect& effect) {
    const auto locks = in_order(effect);
    const auto relations = std::ranges::count_if(locks, is_relation);
    const Duration each = effect.times.planning / (2 * std::max<std::ptrdiff_t>(relations, 1));
    std::size_t chunks_to_prepare = 0;
    for (const HeldLock& lock : locks) {
        if (lock.type == LockTagType::transaction && effect.writes) continue;
        step::Lock request{target_of(lock), lock.mode, lock.scope};
        request.only_tries = lock.type == LockTagType::advisory && effect.tries_advisory_locks;
        steps_.emplace_back(request);
        if (lock.scope == LockScope::session && request.target.id_count > 1)
            keyed_session_locks_[lock] = request;
        if (!is_relation(lock)) continue;
        const Relation& entry = layout_.entry(lock.oid);
        const auto chunks = entry.is_index() ? chunks_to_plan_index : chunks_to_plan_table;
        if (effect.planned) {
            allocate(Context::planner, chunks);
            if (entry.has_file()) steps_.emplace_back(step::Seek{target_of(lock).relation});
        } else if (!entry.is_index()) {
            chunks_to_prepare +=
                chunks + chunks_to_plan_index * layout_.place(lock.oid).indexes.size();
        }
        compute(Work::planning, each);
    }
    compute(Work::planning, effect.times.planning - each * relations);
    if (effect.cached_plan) allocate(Context::prepare, chunks_to_prepare);
}

// pg_locks has no order, so this is the planner's or the plan cache's, with OIDs standing in for
// partition bounds. What the server had on the fast path comes first, and so gets there again.
std::vector<HeldLock> StepMaker::in_order(const Effect& effect) const {
    static const std::vector<Oid> no_path;
    std::vector<HeldLock> locks = effect.taken;
    std::ranges::stable_sort(locks, {}, [&](const HeldLock& lock) {
        using Key = std::tuple<bool, int, const std::vector<Oid>&, std::size_t>;
        if (!is_relation(lock)) return Key(true, 3, no_path, 0);
        const Layout::Place& place = layout_.place(lock.oid);
        const bool named = place.path.size() == 1 && place.ordinal == 0;
        const int stage = named ? 0 : effect.cached_plan && place.ordinal > 0 ? 2 : 1;
        return Key(!lock.fastpath, stage, place.path, place.ordinal);
    });
    return locks;
}

// A write locks all of its table's indexes, but lets go before pg_locks can show it.
std::vector<HeldLock> StepMaker::passing_index_locks(const Effect& effect) const {
    std::vector<HeldLock> locks;
    for (const HeldLock& lock : effect.taken) {
        if (!is_relation(lock) || lock.mode != LockMode::row_exclusive ||
            !effect.accesses.contains(lock.oid))
            continue;
        for (const Oid index : layout_.place(lock.oid).indexes)
            if (const HeldLock passing{lock.type, index, 0, lock.mode};
                !std::binary_search(effect.taken.begin(), effect.taken.end(), passing))
                locks.push_back(passing);
    }
    return locks;
}

void StepMaker::add_reads(Oid oid, const Access& access, bool writes) {
    const RelationChoice relation = chosen(oid);
    const std::uint32_t pages = layout_.fewest_pages(relation);
    const bool is_index = layout_.entry(oid).is_index();
    const auto read = [&](std::uint64_t blocks, Pick pick) {
        steps_.emplace_back(step::Read{.relation = relation,
                                       .block_count = static_cast<std::uint32_t>(blocks),
                                       .pick = pick,
                                       .write = writes && !is_index && pick == Pick::by_key});
    };
    if (access.scans > 0) allocate(Context::executor, chunks_to_start_scan);
    if (is_index)
        steps_.emplace_back(
            step::Allocate{Context::executor, step::Allocate::Written::sparse, scan_state_bytes});
    else if (access.scans > 0)
        steps_.emplace_back(step::Seek{relation});

    std::uint64_t left = is_index ? std::max<std::uint64_t>(access.fetched, 1) : access.fetched;
    if (left > max_single_reads || (!is_index && access.scans > 0)) {
        for (std::uint64_t sweep = 0; left > 0 && sweep < max_sweeps; ++sweep) {
            const std::uint64_t blocks = std::min<std::uint64_t>(left, pages);
            read(blocks, Pick::all);
            left -= blocks;
        }
        return;
    }
    // Each scan of an index descends from one root, through a few inner pages, to any leaf.
    const std::uint64_t depth = is_index ? std::max<std::uint64_t>(left / access.scans, 1) : 1;
    for (std::uint64_t done = 0; done < left; ++done) {
        const std::uint64_t level = done % depth;
        const auto blocks = level + 1 == depth ? pages
                            : level == 0       ? 1
                                               : pages / children_per_page + 1;
        read(blocks, done < depth ? Pick::by_key : Pick::random);
    }
}

RelationChoice StepMaker::chosen(Oid oid) const {
    const Layout::Place& place = layout_.place(oid);
    const auto choice = choices_.find(place.table);
    if (choice == choices_.end()) return {place.position, 1};
    return {place.family.first + choice->second.first, choice->second.count};
}

LockTarget StepMaker::target_of(const HeldLock& lock) const {
    if (lock.type == LockTagType::advisory) return advisory_targets_.at(lock.id);
    if (!is_relation(lock)) return {lock.type, {}, lock.oid, lock.id};
    // A generic plan locks every partition, though it reads only the key's.
    const auto samples = samples_locking_.find(lock.oid);
    if (samples != samples_locking_.end() && samples->second == always)
        return {.relation = {layout_.place(lock.oid).position, 1}};
    return {.relation = chosen(lock.oid)};
}

void StepMaker::compute(Work kind, Duration time) {
    if (time > Duration::zero()) steps_.emplace_back(step::Compute{kind, 0, time});
}

void StepMaker::allocate(Context context, std::size_t chunks) {
    if (chunks > 0)
        steps_.emplace_back(step::Allocate{context, step::Allocate::Written::all, chunk_bytes,
                                           static_cast<std::uint32_t>(chunks)});
}

}
