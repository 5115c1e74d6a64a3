#include "estimate.hpp"

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/row_bounds.hpp"

#include <fmt/core.h>

#include <cmath>

namespace pgcontend::rehearse {
namespace {

using namespace std::chrono_literals;
using server::IndexMix;
using server::TableWork;
using server::TracedStatement;

constexpr double usual_row_bytes = 100;
constexpr Duration time_for_a_statement = 1ms;
constexpr Duration time_for_a_lock = 50us; // With the catalog work that goes with it.
constexpr double longest_seconds = 1e7;

struct Size {
    double rows = 0;
    double bytes = 0;
};

// Either measure implies the other.
Size completed(double rows, double bytes) {
    return {rows > 0 ? rows : bytes / usual_row_bytes, bytes > 0 ? bytes : rows * usual_row_bytes};
}

// In B-trees of numbers.
double weight_of(const IndexMix& indexes) {
    return indexes.plain + 3.0 * indexes.collated + 5.0 * indexes.other;
}

class Estimator {
public:
    Estimator(const Stage& stage, const Request& request)
        : trace_(stage.trace()), request_(request), rates_(request.rates) {
        std::map<std::pair<std::string_view, std::string_view>, const TableSize*> recorded;
        for (const TableSize& size : stage.workload().sizes)
            recorded[{size.nspname, size.relname}] = &size;
        const auto of_pages = [](std::uint64_t rows, std::uint64_t pages) {
            return completed(static_cast<double>(rows), static_cast<double>(pages * page_bytes));
        };
        for (const Relation& table : trace_.schema) {
            const auto found = recorded.find({table.nspname, table.relname});
            const Relation* const used = stage.find(table.oid);
            if (table.oid >= trace_.first_new_oid || is_bookkeeping(table))
                sizes_[table.oid] = {};
            else if (found != recorded.end())
                sizes_[table.oid] = of_pages(found->second->rows, found->second->pages);
            else if (used != nullptr && (used->pages > 0 || used->rows > 0))
                sizes_[table.oid] = of_pages(used->rows, used->pages);
        }
        for (const GivenSize& given : request.sizes) {
            const std::vector<Oid> leaves = leaves_of(
                trace_.schema, blaming("--size", [&] { return table_named(trace_, given.table); }));
            const auto count = static_cast<double>(leaves.size());
            for (const Oid leaf : leaves)
                sizes_[leaf] =
                    completed(given.rows.value_or(0) / count, given.bytes.value_or(0) / count);
        }
    }

    Estimates run() {
        std::vector<std::optional<Duration>> given(trace_.statements.size());
        for (const GivenTime& time : request_.times)
            place(time, given);
        std::size_t entries = 0;
        for (const TracedStatement& statement : trace_.statements) {
            const std::optional<Duration> time = given[result_.statements.size()];
            missing_.clear();
            Estimate estimate = of(statement);
            const std::size_t added =
                statement.lock_entries - std::min(entries, statement.lock_entries);
            if (statement.lock_entries > 0 || statement.commits_inside)
                estimate.catalog_time =
                    time_for_a_statement + time_for_a_lock * static_cast<std::int64_t>(added);
            entries = statement.ends_transaction ? 0 : std::max(entries, statement.lock_entries);
            if (time) {
                estimate.catalog_time = {};
                estimate.work_time = *time;
                estimate.is_given = true;
            } else {
                estimate.is_known = missing_.empty();
                unknown_.insert(missing_.begin(), missing_.end());
            }
            result_.statements.push_back(std::move(estimate));
        }
        for (const Oid table : unknown_)
            result_.unknown_sizes.push_back(trace_.schema.relation(table).name);
        return std::move(result_);
    }

private:
    // Statements that share the line share the time, if they work on rows.
    void place(const GivenTime& time, std::vector<std::optional<Duration>>& given) const {
        std::vector<std::size_t> all, working;
        std::set<std::string> files;
        for (std::size_t index = 0; index < given.size(); ++index) {
            const sql::PsqlCommand& command = trace_.statements[index].command;
            if (!is_for(time, command)) continue;
            files.insert(command.file);
            all.push_back(index);
            if (!trace_.statements[index].work.empty()) working.push_back(index);
        }
        if (files.size() != 1)
            throw InputError(fmt::format(
                "--time-of: {} on line {}; write FILE:LINE=TIME, with a statement's first line",
                files.empty() ? "no statement begins" : "several files have a statement",
                time.line));
        if (working.empty()) working = {all.back()};
        for (const std::size_t index : working)
            given[index] = time.time / std::ssize(working);
    }

    Size size_of(Oid table) {
        if (const auto found = sizes_.find(table); found != sizes_.end()) return found->second;
        missing_.insert(trace_.schema.root_of(trace_.schema.relation(table)).oid);
        return {};
    }

    double seconds_to_write(const TableWork& work, double rows) const {
        constexpr double weight_of_trigger = 3;
        const IndexMix& indexes = work.indexes;
        return rows / rates_.rows *
               (1 + indexes.plain + 1.5 * indexes.collated + 2.0 * indexes.other +
                weight_of_trigger * work.triggers);
    }

    double seconds_to_scan(Size size) const {
        return size.bytes / rates_.bytes + size.rows / rates_.scan;
    }

    // Each deleted row is looked for in every table that refers to it. Rows are taken to be
    // referred to evenly. `own_seconds` is the time of the statement itself.
    double follow_keys(const TracedStatement& statement, Estimate& estimate, double own_seconds) {
        if (std::ranges::none_of(statement.work, &TableWork::referenced)) return 0;
        std::map<Oid, double> shares_deleted;
        for (Estimate::Update& update : estimate.updates) {
            shares_deleted[update.table] = update.share_of_rows;
            update.share_of_time *= own_seconds;
        }
        double seconds = 0;
        for (const TableWork& work : statement.work) {
            if (work.referenced == 0) continue;
            const bool is_cheap = statement.most_rows && work.scans == 0;
            if (is_cheap && !(sizes_.contains(work.table) && sizes_.contains(work.referenced)))
                continue;
            const double share = shares_deleted[work.referenced];
            const double deleted = sizes_.contains(work.referenced)
                                       ? share * size_of(work.referenced).rows
                                       : statement.most_rows.value_or(0);
            const Size size = size_of(work.table);
            double own = deleted * (work.scans > 0 ? seconds_to_scan(size) : 1 / rates_.rows);
            if (work.is_updated) {
                own += seconds_to_write(work, share * size.rows);
                estimate.updates.push_back({work.table, share, own});
                shares_deleted.try_emplace(work.table, share);
            }
            seconds += own;
        }
        share_out(estimate.updates);
        return seconds;
    }

    Estimate of(const TracedStatement& statement) {
        Estimate estimate;
        const bool is_concurrent =
            sql::concurrently(sql::Words(statement.command.text)) != sql::Concurrently::no;
        double seconds = 0, updated_rows = 0;
        Size largest_read;
        for (const TableWork& work : statement.work) {
            estimate.kind = std::max(estimate.kind, kind_of(work));
            if (work.referenced != 0) continue;
            if (statement.sorts_table && work.scans > 0)
                seconds += seconds_to_scan(size_of(work.table));
            // It finds its few rows through an index, and so those that it joins them to.
            if (statement.most_rows || kind_of(work) == WorkKind::none ||
                (work.is_filled && work.scans == 0))
                continue;
            const Size size = size_of(work.table);
            if (!work.null_column.empty() && size.rows > 0)
                throw InputError(fmt::format("{}: column \"{}\" would contain null values, since "
                                             "production's {} has rows; give it a DEFAULT",
                                             statement.command.place(), printable(work.null_column),
                                             printable(trace_.schema.relation(work.table).name)));
            const double pass = size.bytes / rates_.bytes;
            const double row_rate = work.checks_foreign_key ? rates_.foreign_key : rates_.scan;
            double own = (work.is_updated ? 0 : work.scans) * (pass + size.rows / row_rate) +
                         work.built.count() * pass +
                         weight_of(work.built) * size.rows / rates_.index_build;
            // A concurrent build's second pass sorts the index's entries, and looks each row up.
            if (is_concurrent) own += work.built.count() * size.rows / rates_.foreign_key;
            if (work.is_rewritten) own += 3 * pass + size.rows / rates_.rewrite;
            if (work.is_updated) {
                own += 3 * pass + seconds_to_write(work, size.rows);
                estimate.updates.push_back({work.table, 1, own});
                updated_rows += size.rows;
            }
            if (work.scans > 0) largest_read = add_read(work.table, size, largest_read);
            seconds += estimate.seconds_by_table[work.table] = own;
        }
        reads_.clear();
        share_out(estimate.updates);
        seconds += bounded_updates(statement, estimate);
        seconds += fill(statement, largest_read, estimate);
        seconds += follow_keys(statement, estimate, seconds);
        estimate.work_time = from_seconds(std::min(seconds, longest_seconds));
        if (updated_rows > 0) find_batches(statement, estimate, updated_rows);
        return estimate;
    }

    static WorkKind kind_of(const TableWork& work) {
        return work.is_rewritten                   ? WorkKind::rewrite
               : work.is_updated || work.is_filled ? WorkKind::rows
               : work.built.count() > 0            ? WorkKind::index_build
               : work.scans > 0                    ? WorkKind::scan
                                                   : WorkKind::none;
    }

    // A partitioned table counts whole.
    Size add_read(Oid table, Size size, Size largest) {
        Size& whole = reads_[trace_.schema.root_of(trace_.schema.relation(table)).oid];
        whole = {whole.rows + size.rows, whole.bytes + size.bytes};
        return whole.rows > largest.rows ? whole : largest;
    }

    static void share_out(std::vector<Estimate::Update>& updates) {
        double total = 0;
        for (const Estimate::Update& update : updates)
            total += update.share_of_time;
        for (Estimate::Update& update : updates)
            update.share_of_time =
                total > 0 ? update.share_of_time / total : 1 / static_cast<double>(updates.size());
    }

    double bounded_updates(const TracedStatement& statement, Estimate& estimate) const {
        if (!statement.most_rows) return 0;
        double seconds = 0;
        for (const TableWork& work : statement.work) {
            if (!work.is_updated || work.referenced != 0) continue;
            const auto size = sizes_.find(work.table);
            const double rows = size != sizes_.end() ? size->second.rows : HUGE_VAL;
            const double written = std::min(rows, *statement.most_rows);
            estimate.updates.push_back({work.table, rows > 0 ? written / rows : 0});
            seconds = std::max(seconds, seconds_to_write(work, written));
        }
        share_out(estimate.updates);
        return seconds;
    }

    // Later statements meet the sizes that this one leaves.
    double fill(const TracedStatement& statement, Size read, Estimate& estimate) {
        const auto filled = std::ranges::count_if(statement.work, &TableWork::is_filled);
        double seconds = 0;
        for (const TableWork& work : statement.work) {
            if (work.is_emptied) sizes_[work.table] = {};
            if (!work.is_filled) continue;
            Size part{read.rows / static_cast<double>(filled),
                      read.bytes / static_cast<double>(filled)};
            if (const auto inserted = static_cast<double>(work.rows_inserted); inserted > part.rows)
                part = completed(inserted, 0);
            // An upsert locks the rows that it meets, which may be all that it brings.
            if (work.is_updated && work.scans == 0 && part.rows > 0)
                estimate.updates.push_back(
                    {work.table, std::min(1.0, part.rows / std::max(size_of(work.table).rows, 1.0)),
                     1 / static_cast<double>(filled)});
            seconds += 2 * part.bytes / rates_.bytes + seconds_to_write(work, part.rows);
            if (const auto size = sizes_.find(work.table); size != sizes_.end())
                size->second = {size->second.rows + part.rows, size->second.bytes + part.bytes};
        }
        return seconds;
    }

    // That of a CALL is where the migration defines the procedure.
    const std::string& code_of(const sql::PsqlCommand& command) const {
        const sql::Words call(command.text);
        if (!call.begins({"call"})) return command.text;
        const std::string name = call.tokens().at(call.find({"("}) - 1).name();
        for (const TracedStatement& other : trace_.statements)
            if (const sql::Words words(other.command.text);
                words.begins({"create"}) && words.has({"procedure"}) && words.has({name, "("}))
                return other.command.text;
        return command.text;
    }

    void find_batches(const TracedStatement& statement, Estimate& estimate, double rows) {
        const sql::PsqlCommand& command = statement.command;
        const std::uint64_t batch =
            statement.commits_inside ? sql::rows_per_round(code_of(command)) : 0;
        if (batch > 0)
            estimate.batches =
                static_cast<std::uint64_t>(std::ceil(rows / static_cast<double>(batch)));
        else if (statement.commits_inside)
            result_.notes.push_back(command.place() +
                                    " commits as it goes, but nothing shows how often; it is "
                                    "taken to write every row in one transaction");
        else if (sql::mentions(command.text, "where"))
            result_.notes.push_back(fmt::format(
                "{} is taken to write every row, since only production knows how many match; if "
                "it is quicker, say so with --time-of {}=TIME",
                command.place(), command.line));
    }

    const server::Trace& trace_;
    const Request& request_;
    const WorkRates& rates_;
    std::map<Oid, Size> sizes_;
    std::set<Oid> unknown_;
    Estimates result_;

    // Of the current statement.
    std::set<Oid> missing_;
    std::map<Oid, Size> reads_;
};

}

bool is_for(const GivenTime& time, const sql::PsqlCommand& command) {
    return time.line == command.line &&
           (time.file.empty() || ('/' + command.file).ends_with('/' + time.file) ||
            time.file == command.file);
}

Estimates estimate(const Stage& stage, const Request& request) {
    return Estimator(stage, request).run();
}

}
