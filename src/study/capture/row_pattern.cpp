#include "row_pattern.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace pgcontend::capture {
namespace {

constexpr std::size_t max_scattered_rows = 16; // Of one site. More are taken for a range.
// A coincidence that should have come up this often, and never did, is taken to be ruled out.
constexpr double times_to_rule_out = 5;
constexpr double countless_rows = 1e6;

// By run: one key, or null.
using Column = std::vector<const RowKey*>;

// One row that each run takes, or the first of a range.
struct Slot {
    const RowSite* site = nullptr;
    std::uint32_t count = 1;
    Column seen = {}, drawn = {};
    KeyCounts counts = {}; // Of the larger sample.
    double misses = 0;
    bool is_per_client = false;
    std::optional<std::size_t> family = {};
    std::uint32_t member = 0;

    const Column& keys() const { return drawn.empty() ? seen : drawn; }
    bool varies() const { return counts.size() > 1; }
};

// How the keys of two slots compare, over the runs that have both.
struct Comparison {
    double less = 0, equal = 0, greater = 0;

    Comparison(const Slot& a, const Slot& b) {
        const bool are_drawn = !a.drawn.empty() && !b.drawn.empty();
        const Column &first = are_drawn ? a.drawn : a.seen, &second = are_drawn ? b.drawn : b.seen;
        for (std::size_t run = 0; run < first.size(); ++run)
            if (first[run] != nullptr && second[run] != nullptr)
                ++(*first[run] < *second[run]    ? less
                   : *first[run] == *second[run] ? equal
                                                 : greater);
    }
    double runs() const { return less + equal + greater; }
    bool is_same() const { return equal > 0 && less + greater == 0; }
    // One way in so many runs would be luck once in 2,000 times.
    bool is_ordered() const { return std::min(less, greater) == 0 && less + greater >= 12; }
};

const KeysByRun& larger_sample(const RowSite& site) {
    return site.drawn.empty() ? site.seen : site.drawn;
}

Column column_of(const KeysByRun& runs, std::size_t ordinal) {
    Column column;
    for (const std::vector<RowKey>& keys : runs)
        column.push_back(ordinal < keys.size() ? &keys[ordinal] : nullptr);
    return column;
}

std::size_t usual_count(const KeysByRun& runs) {
    std::vector<std::size_t> counts;
    for (const std::vector<RowKey>& keys : runs)
        if (!keys.empty()) counts.push_back(keys.size());
    std::ranges::sort(counts);
    return counts[counts.size() / 2];
}

// Whether a site's first row decides its others, as that of a range or of a parent's children does.
bool moves_as_one(const KeysByRun& runs) {
    std::map<RowKey, const std::vector<RowKey>*> groups;
    for (const std::vector<RowKey>& keys : runs)
        if (!keys.empty() && *groups.try_emplace(keys.front(), &keys).first->second != keys)
            return false;
    return groups.size() > 1;
}

class PatternFinder {
public:
    PatternFinder(const RowSample& sample, const Catalog& catalog)
        : sample_(sample), catalog_(catalog) {}

    RowPattern find() {
        pattern_.doubts = sample_.doubts;
        for (const RowSite& site : sample_.sites)
            add_slots(site);
        std::vector<const Slot*> originals; // By slot: the first that has its key.
        for (Slot& slot : slots_) {
            originals.push_back(original_of(slot));
            if (originals.back() == &slot && slot.site->pick != RowSite::Pick::fresh)
                join_family(slot);
        }
        for (std::size_t family = 0; family < members_.size(); ++family)
            describe(family);
        for (std::size_t at = 0; at < slots_.size(); ++at)
            add_uses(slots_[at], *originals[at]);
        return std::move(pattern_);
    }

private:
    void add_slots(const RowSite& site) {
        const KeysByRun& runs = larger_sample(site);
        const std::size_t count = usual_count(runs);
        const bool is_range =
            site.pick != RowSite::Pick::by_key || count > max_scattered_rows || moves_as_one(runs);
        for (std::size_t ordinal = 0; ordinal < (is_range ? 1 : count); ++ordinal) {
            Slot slot{.site = &site,
                      .count = static_cast<std::uint32_t>(is_range ? count : 1),
                      .seen = column_of(site.seen, ordinal),
                      .drawn = column_of(site.drawn, ordinal)};
            for (const RowKey* key : slot.keys())
                ++(key != nullptr ? slot.counts[*key] : slot.misses);
            slot.is_per_client = follows_client(slot);
            slots_.push_back(std::move(slot));
        }
    }

    // Either each client keeps to one row, or clients come back to their rows and never meet.
    bool follows_client(const Slot& slot) const {
        const auto& clients = slot.drawn.empty() ? sample_.seen_clients : sample_.drawn_clients;
        if (clients.empty() || !slot.varies()) return false;
        std::map<std::int64_t, RowKey> key_by_client;
        std::map<RowKey, std::int64_t> client_by_key;
        bool keeps_to_one = true, never_meet = true;
        double runs = 0;
        for (std::size_t run = 0; run < clients.size(); ++run) {
            const RowKey* const key = slot.keys()[run];
            if (key == nullptr) continue;
            ++runs;
            keeps_to_one &= key_by_client.try_emplace(clients[run], *key).first->second == *key;
            never_meet &=
                client_by_key.try_emplace(*key, clients[run]).first->second == clients[run];
        }
        const auto returns = [&](std::size_t different) {
            return runs - static_cast<double>(different) >= times_to_rule_out;
        };
        return (keeps_to_one && returns(key_by_client.size())) ||
               (never_meet && returns(client_by_key.size()));
    }

    const Slot* original_of(const Slot& slot) const {
        for (const Slot* other = slots_.data(); other != &slot; ++other) {
            if (other->site->table != slot.site->table || slot.site->pick == RowSite::Pick::fresh)
                continue;
            const bool is_unknown = slot.site->pick == RowSite::Pick::anywhere;
            if (is_unknown ? other->site->pick == RowSite::Pick::queue ||
                                 other->site->pick == RowSite::Pick::anywhere
                           : other->count == slot.count && Comparison(*other, slot).is_same())
                return other;
        }
        return &slot;
    }

    static bool can_share_a_distribution(const Slot& slot) {
        return slot.site->pick == RowSite::Pick::by_key && slot.varies() && !slot.is_per_client &&
               slot.count == 1;
    }

    // The least and the greatest of two like draws differ, but pooled they give the draws back.
    static bool are_alike(const Slot& a, const Slot& b) {
        if (a.site->table != b.site->table || !can_share_a_distribution(a) ||
            !can_share_a_distribution(b))
            return false;
        const double across = chance_of_meeting(a.counts, b.counts);
        const double within =
            std::max(chance_of_meeting(a.counts, a.counts), chance_of_meeting(b.counts, b.counts));
        return across > 0.8 * within || (across > 0 && Comparison(a, b).is_ordered());
    }

    void join_family(Slot& slot) {
        const auto family = std::ranges::find_if(members_, [&](const std::vector<Slot*>& members) {
            return members.size() < max_scattered_rows && are_alike(*members.back(), slot);
        });
        slot.family = static_cast<std::size_t>(family - members_.begin());
        (family == members_.end() ? members_.emplace_back() : *family).push_back(&slot);
    }

    void describe(std::size_t number) {
        const std::vector<Slot*>& members = members_[number];
        const Slot& first = *members.front();
        KeyFamily family{.table = first.site->table,
                         .members = static_cast<std::uint32_t>(members.size()),
                         .by_second_key = first.site->by_second_key};
        if (first.site->pick == RowSite::Pick::queue) {
            family.kind = KeyFamily::Kind::queue;
        } else if (first.site->pick == RowSite::Pick::anywhere) {
            family.kind = KeyFamily::Kind::anywhere;
        } else if (first.is_per_client) {
            family.kind = KeyFamily::Kind::per_client;
            family.spread = {{}, thinned(first.counts), rows_for_clients(first)};
        } else {
            describe_spread(family, members);
            family.twin = twin_of(number);
        }
        pattern_.families.push_back(std::move(family));
    }

    // With fewer rows than clients, they go round.
    double rows_for_clients(const Slot& slot) const {
        const auto& clients = slot.drawn.empty() ? sample_.seen_clients : sample_.drawn_clients;
        std::set<std::int64_t> served;
        for (std::size_t run = 0; run < clients.size(); ++run)
            if (slot.keys()[run] != nullptr) served.insert(clients[run]);
        constexpr double most_clients = 100'000;
        return slot.counts.size() < served.size() ? static_cast<double>(slot.counts.size())
                                                  : most_clients;
    }

    void describe_spread(KeyFamily& family, const std::vector<Slot*>& members) const {
        KeyCounts pooled;
        double misses = 0;
        for (const Slot* slot : members) {
            for (const auto& [key, count] : slot->counts)
                pooled[key] += count;
            misses += slot->misses;
        }
        const Slot& first = *members.front();
        const auto rows = static_cast<double>(rows_in(catalog_, family.table));
        const bool picks_among_rows =
            misses == 0 && rows > 0 && first.site->action != step::Row::Action::upsert;
        family.spread =
            spread_of(pooled, misses, picks_among_rows ? rows / first.count : countless_rows);
        // An estimate that is this near the table's size is that size.
        constexpr double near = 0.05;
        if (picks_among_rows && first.count == 1 && family.spread.hot.empty() &&
            family.spread.values > rows && family.spread.values < (1 + near) * rows &&
            static_cast<double>(pooled.size()) <= rows)
            family.spread.values = rows;
        if (first.count > 1) describe_range(family, first);
        if (members.size() > 1) find_order(family, members, chance_of_meeting(pooled, pooled));
    }

    static void describe_range(KeyFamily& family, const Slot& slot) {
        KeyCounts rows;
        std::map<RowKey, RowKey> starts; // By row.
        bool overlap = false;
        for (const std::vector<RowKey>& keys : larger_sample(*slot.site))
            for (const RowKey& key : keys) {
                ++rows[key];
                overlap |= starts.try_emplace(key, keys.front()).first->second != keys.front();
            }
        if (!family.spread.hot.empty()) return;
        if (!overlap) family.stride = slot.count;
        family.spread.rest = thinned(rows);
    }

    static void find_order(KeyFamily& family, const std::vector<Slot*>& members, double meeting) {
        bool ascends = true, descends = true;
        double equal = 0, pairs = 0;
        for (std::size_t at = 1; at < members.size(); ++at) {
            const Comparison with_last(*members[at - 1], *members[at]);
            ascends &= with_last.is_ordered() && with_last.greater == 0;
            descends &= with_last.is_ordered() && with_last.less == 0;
            equal += with_last.equal;
            pairs += with_last.runs();
        }
        family.sorted = ascends || descends;
        family.distinct = equal == 0 && pairs * meeting >= times_to_rule_out;
        for (std::uint32_t at = 0; at < family.members; ++at)
            members[at]->member = descends ? family.members - 1 - at : at;
    }

    std::optional<std::size_t> twin_of(std::size_t family) const {
        const auto is_alone = [&](std::size_t number) {
            return members_[number].size() == 1 && can_share_a_distribution(*members_[number][0]);
        };
        for (std::size_t other = 0; other < family && is_alone(family); ++other)
            if (is_alone(other) && Comparison(*members_[other][0], *members_[family][0]).is_same())
                return other;
        return std::nullopt;
    }

    void add_uses(const Slot& slot, const Slot& original) {
        using enum step::Row::Action;
        const RowSite& site = *slot.site;
        // Nobody else can see a row that this run has inserted.
        if (&slot != &original && !original.family) return;
        RowUse use{
            .command = site.command,
            .progress = site.progress,
            .table = site.table,
            .step = {.relation = {}, .action = site.action, .mode = site.mode, .count = slot.count},
            .family = original.family,
            .member = original.member};
        // Only a lock can refuse to wait, so a write that does is a lock and then the write.
        const bool dequeues = site.pick == RowSite::Pick::queue && &slot == &original;
        if (dequeues || site.wait != WaitPolicy::block) {
            RowUse first = use;
            first.step.action = dequeues ? dequeue : lock;
            first.step.wait = site.wait;
            pattern_.uses.push_back(first);
            if (dequeues || site.action == lock || site.wait == WaitPolicy::skip_locked) return;
        }
        pattern_.uses.push_back(use);
    }

    const RowSample& sample_;
    const Catalog& catalog_;
    std::vector<Slot> slots_;
    std::vector<std::vector<Slot*>> members_; // By family.
    RowPattern pattern_;
};

}

RowPattern pattern_of(const RowSample& sample, const Catalog& catalog) {
    return PatternFinder(sample, catalog).find();
}

std::uint64_t rows_in(const Catalog& catalog, Oid table) {
    std::uint64_t rows = 0;
    for (const Oid part : catalog.with_partitions(table))
        rows += catalog.relation(part).rows;
    return rows;
}

}
