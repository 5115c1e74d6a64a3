// A table's hot rows come first, since a distribution lists the shares of its first values. The
// others follow in the order of their keys, with no room left for those that nobody takes.
#include "row_numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace pgcontend::capture {
namespace {

using FamilyKind = KeyFamily::Kind;

constexpr std::size_t max_listed_rows = 128; // Of one table.
constexpr double most_rows = 1e9;
constexpr std::uint32_t queue_length = 100'000;
constexpr std::uint32_t rows_of_unsized_table = 1'000'000;

std::uint32_t row_number(double rows) {
    return static_cast<std::uint32_t>(std::min(std::round(rows), most_rows));
}

// The rows that a family's keys pick among, and how.
struct Placement {
    std::uint32_t first_row = 0;
    std::uint32_t row_count = 1;
    KeyDistribution distribution = {}; // With no name.
};

Placement evenly(std::uint32_t first_row, double values, std::uint32_t stride = 1) {
    return {first_row, row_number(values * stride), {.name = "", .values = row_number(values)}};
}

class TableNumbers {
public:
    TableNumbers(const std::vector<const KeyFamily*>& families, std::uint64_t rows) : rows_(rows) {
        number_hot_rows(families);
        number_the_rest(families);
    }

    Placement place(const KeyFamily& family) {
        const KeySpread& spread = family.spread;
        switch (family.kind) {
        case FamilyKind::queue:
            return evenly(0, queue_length);
        case FamilyKind::anywhere:
            return evenly(0, rows_ > 0 ? static_cast<double>(rows_) : rows_of_unsized_table);
        case FamilyKind::per_client:
            return place_per_client(spread);
        case FamilyKind::spread:
            break;
        }
        if (!spread.hot.empty()) return listed(spread.hot, spread, spread.values);

        // Rows that are hot for another script have moved to the front.
        std::map<RowKey, double> shares;
        const bool is_whole = spread.values <= static_cast<double>(spread.rest.size());
        for (const auto& [key, number] : hot_)
            if (is_whole ? std::ranges::binary_search(spread.rest, key)
                         : spread.rest.front() <= key && key <= spread.rest.back())
                shares[key] = 1 / spread.values;
        const auto moved = static_cast<double>(shares.size());
        if (shares.empty() || family.stride > 1 || moved > spread.values)
            return evenly(start_of(spread), spread.values, family.stride);
        if (spread.values == 1) return evenly(hot_.at(shares.begin()->first), 1);
        if (shares.size() == hot_.size() && start_of(spread) == hot_.size())
            return evenly(0, spread.values);
        return listed(shares, spread, spread.values - moved);
    }

private:
    void number_hot_rows(const std::vector<const KeyFamily*>& families) {
        std::multimap<double, RowKey, std::greater<>> by_share;
        for (const KeyFamily* family : families)
            for (const auto& [key, share] : family->spread.hot)
                by_share.emplace(share, key);
        for (const auto& [share, key] : by_share)
            if (hot_.size() < max_listed_rows) hot_[key];
        for (std::uint32_t next = 0; auto& [key, number] : hot_)
            number = next++;
    }

    // Each family's lowest key begins a stretch, which has room for as many rows as any family has
    // in it.
    void number_the_rest(const std::vector<const KeyFamily*>& families) {
        for (const KeyFamily* family : families)
            if (!family->spread.rest.empty()) starts_[family->spread.rest.front()];
        auto next = static_cast<double>(hot_.size());
        for (auto start = starts_.begin(); start != starts_.end(); ++start) {
            start->second = row_number(next);
            const auto following = std::next(start);
            double room = 0;
            for (const KeyFamily* family : families) {
                const std::vector<RowKey>& keys = family->spread.rest;
                const auto end = following == starts_.end()
                                     ? keys.end()
                                     : std::ranges::lower_bound(keys, following->first);
                const auto inside =
                    std::count_if(std::ranges::lower_bound(keys, start->first), end,
                                  [&](const RowKey& key) { return !hot_.contains(key); });
                if (inside > 0)
                    room = std::max(room, family->spread.values * family->stride *
                                              static_cast<double>(inside) /
                                              static_cast<double>(keys.size()));
            }
            next += std::ceil(room - 1e-6);
        }
        end_ = row_number(next);
    }

    std::uint32_t start_of(const KeySpread& spread) const {
        return spread.rest.empty() ? end_ : starts_.at(spread.rest.front());
    }

    // Clients' rows may be interleaved, as 2 * :client_id and the next are, and yet never meet. So
    // each further set of them gets numbers of its own.
    Placement place_per_client(const KeySpread& spread) {
        const auto [block, is_new] = client_blocks_.try_emplace(spread.rest.front(), end_);
        if (is_new && client_blocks_.size() == 1 && hot_.empty()) block->second = start_of(spread);
        if (is_new) end_ = std::max(end_, row_number(block->second + spread.values));
        Placement placement = evenly(block->second, spread.values);
        placement.distribution.kind = KeyDistribution::Kind::per_client;
        return placement;
    }

    Placement listed(const std::map<RowKey, double>& shares, const KeySpread& spread,
                     double others) const {
        constexpr double precision = 1e4;
        KeyDistribution distribution{.name = "", .kind = KeyDistribution::Kind::listed};
        std::vector<double>& frequencies = distribution.frequencies;
        for (const auto& [key, share] : shares) {
            const auto number = hot_.find(key);
            if (number == hot_.end()) {
                ++others;
                continue;
            }
            frequencies.resize(number->second + 1);
            frequencies.back() = std::round(share * precision) / precision;
        }
        if (frequencies.empty()) return evenly(start_of(spread), others);
        distribution.rest =
            others > 0 ? start_of(spread) : static_cast<std::uint32_t>(frequencies.size());
        distribution.values = distribution.rest + row_number(others);
        return {0, distribution.values, distribution};
    }

    std::uint64_t rows_;
    std::map<RowKey, std::uint32_t> hot_, starts_, client_blocks_;
    std::uint32_t end_ = 0;
};

class RowStepMaker {
public:
    RowStepMaker(const Observations& seen, const Layout& layout,
                 std::vector<KeyDistribution>& distributions)
        : layout_(layout), distributions_(distributions) {
        std::map<Oid, std::vector<const KeyFamily*>> families;
        for (const ObservedScript& script : seen.scripts)
            for (const KeyFamily& family : script.rows.families)
                families[family.table].push_back(&family);
        for (const auto& [table, own] : families)
            tables_.try_emplace(table, own, rows_in(seen.catalog, table));
    }

    RowSteps steps_of(const RowPattern& pattern) {
        drawn_.clear();
        next_key_ = 1;
        RowSteps steps;
        for (const RowUse& use : pattern.uses) {
            step::Row row = use.step;
            row.relation = {layout_.place(use.table).position, 1};
            row.row_count = 0;
            std::vector<Step> draws;
            if (use.family) {
                const Drawn& drawn = draw(pattern, *use.family, draws);
                row.first_row = drawn.placement.first_row;
                row.row_count = drawn.placement.row_count;
                row.key = static_cast<std::uint8_t>(drawn.first_key + use.member);
                // Skewed groups of rows are listed by their first rows, which then stand for them.
                if (drawn.placement.distribution.kind != KeyDistribution::Kind::uniform)
                    row.count = 1;
            }
            draws.emplace_back(row);
            for (const Step& step : draws)
                steps[use.command].push_back({step, use.progress});
        }
        return steps;
    }

private:
    struct Drawn {
        Placement placement;
        std::uint8_t first_key = 0;
    };

    // A family's keys are drawn together, before the first of them is used.
    const Drawn& draw(const RowPattern& pattern, std::size_t number, std::vector<Step>& steps) {
        if (const auto known = drawn_.find(number); known != drawn_.end()) return known->second;
        const KeyFamily& family = pattern.families[number];
        Drawn drawn{tables_.at(family.table).place(family)};
        const KeyDistribution& distribution = drawn.placement.distribution;
        if (const auto twin = drawn_.find(family.twin.value_or(number));
            twin != drawn_.end() && twin->second.placement.distribution == distribution) {
            drawn.first_key = twin->second.first_key;
        } else if (distribution.values > 1 || family.members > 1) {
            drawn.first_key = take_keys(family.members);
            if (family.kind != FamilyKind::queue) add_draws(family, drawn, steps);
        }
        return drawn_[number] = std::move(drawn);
    }

    // Once the keys run out, those of all earlier families are given up.
    std::uint8_t take_keys(std::uint32_t count) {
        if (next_key_ + count > max_keys) {
            drawn_.clear();
            next_key_ = 1;
        }
        return static_cast<std::uint8_t>(std::exchange(next_key_, next_key_ + count));
    }

    void add_draws(const KeyFamily& family, const Drawn& drawn, std::vector<Step>& steps) {
        std::optional<std::uint16_t> from;
        if (drawn.placement.distribution.kind != KeyDistribution::Kind::uniform ||
            family.distinct || family.stride > 1)
            from = declare(family.table, drawn.placement);
        for (std::uint32_t member = 0; member < family.members; ++member)
            steps.emplace_back(step::DrawKey{from,
                                             static_cast<std::uint8_t>(drawn.first_key + member),
                                             family.distinct && member > 0});
        if (family.sorted)
            steps.emplace_back(step::SortKeys{
                drawn.first_key, static_cast<std::uint8_t>(drawn.first_key + family.members - 1)});
    }

    // A distinct key avoids all others of its distribution, so other rows need another.
    std::uint16_t declare(Oid table, const Placement& placement) {
        const auto entry = std::tuple(table, placement.first_row, placement.distribution);
        const auto place = std::ranges::find(declared_, entry) - declared_.begin();
        if (place == std::ssize(declared_)) {
            declared_.push_back(entry);
            distributions_.push_back(placement.distribution);
            distributions_.back().name = fmt::format("keys_{}", distributions_.size());
        }
        return static_cast<std::uint16_t>(place);
    }

    const Layout& layout_;
    std::vector<KeyDistribution>& distributions_;
    std::vector<std::tuple<Oid, std::uint32_t, KeyDistribution>> declared_;
    std::map<Oid, TableNumbers> tables_;

    // Of the script in hand.
    std::map<std::size_t, Drawn> drawn_; // By family.
    std::uint32_t next_key_ = 1;
};

}

std::vector<RowSteps> row_steps_of(const Observations& seen, const Layout& layout,
                                   std::vector<KeyDistribution>& distributions) {
    RowStepMaker maker(seen, layout, distributions);
    std::vector<RowSteps> steps;
    for (const ObservedScript& script : seen.scripts)
        steps.push_back(maker.steps_of(script.rows));
    return steps;
}

}
