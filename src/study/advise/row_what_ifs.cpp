#include "row_what_ifs.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace pgcontend::advising {
namespace {

using RowAction = step::Row::Action;

// Null unless the step locks rows that others may want, of this table or, for zero, of any.
step::Row* row_of(const Catalog& catalog, Step& step, Oid table) {
    auto* const row = std::get_if<step::Row>(&step);
    if (row == nullptr || row->row_count == 0) return nullptr;
    return table == 0 || catalog.root_of(catalog[row->relation.first]).oid == table ? row : nullptr;
}

std::vector<step::Row*> rows_in(const Catalog& catalog, std::span<Step> steps, Oid table) {
    std::vector<step::Row*> rows;
    for (Step& step : steps)
        if (step::Row* const row = row_of(catalog, step, table)) rows.push_back(row);
    return rows;
}

// The steps from one commit to the next, in every transaction.
std::vector<std::span<Step>> blocks_of(std::span<Transaction> transactions) {
    std::vector<std::span<Step>> blocks;
    for (Transaction& transaction : transactions) {
        const auto last = transaction.steps.end();
        for (auto first = transaction.steps.begin(); first != last;) {
            const auto end = std::find_if(first, last, is_one_of<step::Commit>);
            blocks.emplace_back(first, end);
            first = end == last ? last : end + 1;
        }
    }
    return blocks;
}

std::vector<step::Row*> rows_in(Workload& workload, Oid table) {
    std::vector<step::Row*> rows;
    for (Transaction& transaction : workload.transactions)
        std::ranges::copy(rows_in(workload.relations, transaction.steps, table),
                          std::back_inserter(rows));
    return rows;
}

// Not a row that is read under a lock first, since what follows then depends on its value.
bool is_plain_update(const step::Row* row) {
    return row->action == RowAction::update || row->action == RowAction::upsert;
}

// Gives each table's rows keys of their own, which are drawn and sorted at the start.
void sort_keys_first(const Catalog& catalog, Transaction& transaction) {
    struct Keys {
        std::vector<step::DrawKey> draws;
        std::map<const Step*, std::uint8_t> places; // Among those, by the step that drew it.
        std::vector<std::pair<step::Row*, std::uint8_t>> rows;
    };
    std::map<std::uint32_t, Keys> tables;
    std::array<const Step*, max_keys> drawn_by{};
    std::size_t count = 0;
    std::vector<Step> steps = transaction.steps;
    for (Step& step : steps) {
        if (const auto* draw = std::get_if<step::DrawKey>(&step)) drawn_by[draw->key] = &step;
        step::Row* const row = row_of(catalog, step, 0);
        if (row == nullptr) continue;
        if (row->action == RowAction::dequeue) return;
        Keys& keys = tables[row->relation.first];
        const Step* const source = drawn_by[row->key];
        const auto [place, is_new] = keys.places.emplace(source, keys.draws.size());
        if (is_new)
            keys.draws.push_back(source ? std::get<step::DrawKey>(*source) : step::DrawKey{});
        keys.rows.emplace_back(row, place->second);
        if (is_new && ++count == max_keys) return;
    }

    transaction.steps.clear();
    for (std::uint8_t next = 1; auto& [relation, keys] : tables) {
        const std::uint8_t first = next;
        for (step::DrawKey& draw : keys.draws) {
            draw.key = next++;
            transaction.steps.emplace_back(draw);
        }
        if (keys.draws.size() > 1)
            transaction.steps.emplace_back(
                step::SortKeys{first, static_cast<std::uint8_t>(next - 1)});
        for (const auto& [row, place] : keys.rows)
            row->key = static_cast<std::uint8_t>(first + place);
    }
    std::ranges::copy_if(steps, std::back_inserter(transaction.steps), [](const Step& step) {
        const auto* draw = std::get_if<step::DrawKey>(&step);
        return draw != nullptr ? draw->key == 0 : !is_one_of<step::SortKeys>(step);
    });
}

}

void update_last(Workload& workload, Oid table) {
    for (std::span<Step> block : blocks_of(workload.transactions)) {
        // What COMMIT itself computes stays after the update.
        while (!block.empty() && is_one_of<step::Compute>(block.back()) &&
               std::get<step::Compute>(block.back()).kind == step::Compute::Kind::statement)
            block = block.first(block.size() - 1);
        const auto stays = [&](Step& step) {
            return row_of(workload.relations, step, table) == nullptr;
        };
        const std::span<Step> rest(std::ranges::find_if_not(block, stays), block.end());
        const std::vector<step::Row*> rows = rows_in(workload.relations, rest, table);
        const auto redraws_a_key = [&](const Step& step) {
            const auto* draw = std::get_if<step::DrawKey>(&step);
            return draw != nullptr && std::ranges::any_of(rows, [&](const step::Row* row) {
                       return row->key == draw->key && row->row_count > 1;
                   });
        };
        if (std::ranges::all_of(rows, is_plain_update) && std::ranges::none_of(rest, redraws_a_key))
            std::stable_partition(rest.begin(), rest.end(), stays);
    }
}

void shorten_hold(Workload& workload, Oid table) {
    for (const std::span<Step> block : blocks_of(workload.transactions)) {
        bool holds = false;
        for (Step& step : block) {
            holds = holds || row_of(workload.relations, step, table) != nullptr;
            if (auto* sleep = std::get_if<step::Sleep>(&step); sleep != nullptr && holds)
                sleep->time /= 2;
            if (auto* compute = std::get_if<step::Compute>(&step); compute != nullptr && holds) {
                compute->time /= 2;
                compute->weight /= 2;
            }
        }
    }
}

void spread_counters(Workload& workload, Oid table) {
    const std::vector<step::Row*> rows = rows_in(workload, table);
    if (!std::ranges::all_of(rows, is_plain_update)) return;
    for (step::Row* const row : rows)
        row->shards = std::max(row->shards, counter_shards);
}

void lock_no_key(Workload& workload, Oid table) {
    if (std::ranges::count(rows_in(workload, table), RowMode::key_share, &step::Row::mode) == 0)
        return;
    for (const std::span<Step> block : blocks_of(workload.transactions)) {
        const std::vector<step::Row*> rows = rows_in(workload.relations, block, table);
        // A transaction that goes on to delete the row, or to change its key, needs what it asks
        // for.
        if (std::ranges::any_of(rows, [](const step::Row* row) {
                return row->mode == RowMode::update && row->action != RowAction::lock;
            }))
            continue;
        for (step::Row* const row : rows)
            row->mode = std::min(row->mode, RowMode::no_key_update);
    }
}

void skip_locked(Workload& workload, Oid table) {
    for (step::Row* const row : rows_in(workload, table))
        if (row->action == RowAction::dequeue) row->wait = WaitPolicy::skip_locked;
}

void order_rows(Workload& workload) {
    for (Transaction& transaction : workload.transactions)
        sort_keys_first(workload.relations, transaction);
    for (const std::span<Step> block : blocks_of(workload.transactions)) {
        const std::vector<step::Row*> places = rows_in(workload.relations, block, 0);
        // Of two modes on one row, the first is made the stronger: an upgrade can deadlock too.
        std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint8_t>, std::vector<step::Row>>
            rows;
        for (const step::Row* row : places) {
            auto& same =
                rows[{row->relation.first, row->first_row, row->row_count > 1 ? row->key : 0}];
            same.push_back(*row);
            same.front().mode = std::max(same.front().mode, row->mode);
        }
        auto place = places.begin();
        for (const auto& [order, same] : rows)
            for (const step::Row& row : same)
                **place++ = row;
    }
}

void free_rows(Workload& workload, Oid table) {
    for (step::Row* const row : rows_in(workload, table)) {
        row->action = RowAction::insert;
        row->row_count = 0;
    }
}

}
