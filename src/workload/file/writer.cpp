#include "distribution.hpp"
#include "keywords.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/workload/directive.hpp"
#include "pgcontend/workload/workload_file.hpp"

#include <fmt/format.h>

namespace pgcontend::workload_file {
namespace {

// Advisory keys are signed, and no other id is large enough to notice.
std::string ids(std::uint64_t first, std::uint64_t count) {
    if (count == 1) return std::to_string(static_cast<std::int64_t>(first));
    return ids(first, 1) + ".." + ids(first + count - 1, 1);
}

// What follows a step's keyword. Options that have their default are left out.
class StepWriter {
public:
    explicit StepWriter(const Workload& workload)
        : relations_(workload.relations), distributions_(workload.distributions) {}

    template <class Kind>
    requires std::is_empty_v<Kind> std::string operator()(Kind) const { return ""; }

    std::string operator()(step::Sleep sleep) const {
        return format_duration(sleep.time) + (sleep.idle ? " idle" : "") +
               (sleep.varies > 0 ? fmt::format(" varies={}", sleep.varies) : "");
    }

    std::string operator()(step::DrawKey draw) const {
        std::vector<std::string> words;
        if (draw.key != 0) words.push_back(fmt::format("key={}", draw.key));
        if (draw.distribution)
            words.push_back("from=" + literal(distributions_.at(*draw.distribution).name));
        if (draw.distinct) words.emplace_back("distinct");
        return fmt::to_string(fmt::join(words, " "));
    }

    std::string operator()(step::SortKeys sort) const {
        return ids(sort.first, sort.last - sort.first + 1U);
    }

    std::string operator()(const step::Row& row) const {
        const bool inserts = row.action == step::Row::Action::insert;
        auto line = fmt::format("{} {}", spelling(row_actions, row.action), choice(row.relation));
        if (row.row_count > 0) line += " rows=" + ids(row.first_row, row.row_count);
        if (row.key != 0) line += fmt::format(" key={}", row.key);
        if (row.count != 1) line += fmt::format(" count={}", row.count);
        if (row.shards != 1) line += fmt::format(" shards={}", row.shards);
        if (row.mode != default_mode(row.action))
            line += fmt::format(" mode={}", spelling(row_modes, row.mode));
        if (row.wait == WaitPolicy::nowait) line += " nowait";
        if (row.wait == WaitPolicy::skip_locked) line += inserts ? " or_nothing" : " skip_locked";
        return line;
    }

    std::string operator()(const step::Lock& lock) const {
        return request(lock.target, lock.mode, lock.scope) + (lock.nowait ? " nowait" : "") +
               (lock.only_tries ? " try" : "");
    }

    std::string operator()(const step::Unlock& unlock) const {
        return request(unlock.target, unlock.mode, unlock.scope);
    }

    std::string operator()(const step::Read& read) const {
        const step::Read usual;
        auto line = fmt::format("{} blocks={}", choice(read.relation),
                                ids(read.first_block, read.block_count));
        if (read.pick != usual.pick) line += fmt::format(" pick={}", spelling(picks, read.pick));
        if (read.low_key != usual.low_key || read.high_key != usual.high_key)
            line += fmt::format(" keys={}..{}", read.low_key, read.high_key);
        if (read.outside != usual.outside)
            line += fmt::format(" outside={}", spelling(outside_actions, read.outside));
        if (read.write) line += " write";
        if (read.hold) line += " hold";
        return line;
    }

    std::string operator()(step::Unpin unpin) const {
        return unpin.count == 1 ? "" : fmt::format("count={}", unpin.count);
    }

    std::string operator()(const step::Compute& compute) const {
        std::string line(spelling(compute_kinds, compute.kind));
        const bool timed = compute.time != Duration::zero();
        if (compute.weight != 0 || !timed) line += fmt::format(" weight={}", compute.weight);
        if (timed) line += " time=" + format_duration(compute.time);
        return line;
    }

    std::string operator()(const step::Allocate& allocate) const {
        auto line = fmt::format("{} {}", spelling(contexts, allocate.context),
                                format_bytes(allocate.bytes));
        if (allocate.count != 1) line += fmt::format(" count={}", allocate.count);
        if (allocate.written != step::Allocate{}.written)
            line += fmt::format(" written={}", spelling(written_parts, allocate.written));
        return line;
    }

    std::string operator()(step::DeleteContext deletion) const {
        return std::string(spelling(contexts, deletion.context));
    }

    std::string operator()(step::AwaitLockers await) const {
        return fmt::format("{} mode={}", choice(await.relation), format_lock_mode(await.mode));
    }

    std::string operator()(step::Timeouts timeouts) const {
        return fmt::format("lock={} statement={}", format_duration(timeouts.lock),
                           format_duration(timeouts.statement));
    }

    std::string operator()(step::Seek seek) const { return choice(seek.relation); }

private:
    std::string choice(RelationChoice relation) const {
        const auto name = literal(relations_.at(relation.first).name);
        return relation.count == 1 ? name : fmt::format("{} among={}", name, relation.count);
    }

    std::string locked(const LockTarget& target) const {
        const auto id = ids(target.id, target.id_count);
        switch (target.type) {
        case LockTagType::relation:
            return "relation " + choice(target.relation);
        case LockTagType::page:
            return fmt::format("page {} {}", choice(target.relation), id);
        case LockTagType::object:
            return fmt::format("object {} {}", target.catalog, id);
        case LockTagType::advisory:
            return "advisory " + id;
        case LockTagType::transaction:
            return "transaction";
        case LockTagType::tuple:
            throw InputError("a step cannot take a tuple lock by itself; use a row step");
        case LockTagType::virtual_transaction:
            break;
        }
        throw InputError("a step cannot lock a virtual transaction; use await_transactions");
    }

    std::string request(const LockTarget& target, LockMode mode, LockScope scope) const {
        auto text = locked(target);
        if (mode != default_mode(target.type))
            text += fmt::format(" mode={}", format_lock_mode(mode));
        if (scope == LockScope::session) text += " scope=session";
        return text;
    }

    const Catalog& relations_;
    const std::vector<KeyDistribution>& distributions_;
};

// Nothing for an empty text.
std::string option(std::string_view key, const std::string& text) {
    return text.empty() ? "" : fmt::format(" {}={}", key, literal(text));
}

std::string write_coverage(const Coverage& coverage) {
    std::string text = "coverage";
    if (coverage.calls) text += fmt::format(" calls={}", *coverage.calls);
    if (coverage.time) text += fmt::format(" time={}", *coverage.time);
    text += '\n';
    for (const Gap& gap : coverage.missing)
        text += fmt::format("missing {} {}\n", spelling(gap_kinds, gap.kind), literal(gap.what));
    return text;
}

std::string write_relations(const Catalog& relations) {
    std::string text;
    for (const auto& relation : relations) {
        text += fmt::format("{} {} oid={}", spelling(relation.kind), literal(relation.name),
                            relation.oid);
        for (const auto& [key, oid] :
             {std::pair("parent", relation.parent), std::pair("part_of", relation.part_of)}) {
            if (oid == 0) continue;
            if (relations.find(oid) == nullptr)
                throw InputError(fmt::format("the {} of {}, OID {}, is not among the relations",
                                             key, in_quotes(relation.name), oid));
            text += fmt::format(" {}={}", key, literal(relations.relation(oid).name));
        }
        if (relation.pages != 0) text += fmt::format(" pages={}", relation.pages);
        if (relation.rows != 0) text += fmt::format(" rows={}", relation.rows);
        text += option("nspname", relation.nspname) + option("relname", relation.relname);
        if (relation.unique) text += " unique";
        if (relation.supports_foreign_key) text += " foreign_key";
        if (relation.scans) text += fmt::format(" scans={}", *relation.scans);
        text += option("using", relation.definition);
        text += relation.shared ? " shared\n" : "\n";
    }
    return text;
}

std::string write_size(const TableSize& size) {
    auto line = fmt::format("size {} {} pages={} index_pages={} rows={}", literal(size.nspname),
                            literal(size.relname), size.pages, size.index_pages, size.rows);
    if (size.writes_per_second) line += fmt::format(" writes={}", *size.writes_per_second);
    return line + '\n';
}

std::string write_transaction(const Transaction& transaction, const Workload& workload) {
    auto text = "transaction " + literal(transaction.name);
    if (transaction.plan != PlanKind::unknown)
        text += fmt::format(" plan={}", spelling(plan_kinds, transaction.plan));
    text += option("script", transaction.script);
    text += transaction.upper_bound ? " upper_bound\n" : "\n";
    for (const auto& step : transaction.steps) {
        const std::string rest = std::visit(StepWriter(workload), step);
        text += fmt::format("    {}{}{}\n", traits_of(step).keyword, rest.empty() ? "" : " ", rest);
    }
    return text;
}

std::string write_group(const ClientGroup& group, const Workload& workload) {
    auto text = fmt::format("group {} clients={}", literal(group.name), group.clients);
    if (group.rate != 0) text += fmt::format(" rate={}", group.rate);
    if (group.think_time != Duration::zero()) text += " think=" + format_duration(group.think_time);
    if (group.start) text += " start=" + format_duration(*group.start);
    if (group.retries != 0) text += fmt::format(" retries={}", group.retries);
    if (group.retry_pause != Duration::zero())
        text += " retry_pause=" + format_duration(group.retry_pause);
    text += '\n';
    for (const WeightedTransaction& entry : group.mix) {
        text += "    run " + literal(workload.transactions.at(entry.transaction).name);
        text += entry.weight == 1 ? "\n" : fmt::format(" weight={}\n", entry.weight);
    }
    return text;
}

}
}

namespace pgcontend {

std::string write_workload(const Workload& workload) {
    using namespace workload_file;
    auto text = fmt::format("format {}\n", format_version);
    if (!workload.description.empty())
        text += fmt::format("description {}\n", literal(workload.description));
    if (workload.coverage) text += write_coverage(*workload.coverage);
    if (workload.statistics_age)
        text += fmt::format("statistics days={}\n", to_seconds(*workload.statistics_age) /
                                                        to_seconds(std::chrono::days(1)));
    text += '\n' + write_relations(workload.relations);
    for (const auto& distribution : workload.distributions)
        text += write_distribution(distribution);
    for (const auto& transaction : workload.transactions)
        text += '\n' + write_transaction(transaction, workload);
    for (const auto& group : workload.groups)
        text += '\n' + write_group(group, workload);

    if (!workload.sizes.empty()) text += '\n';
    for (const auto& size : workload.sizes)
        text += write_size(size);
    // Better to fail now than to hand out a file that cannot be loaded.
    parse_workload(text, "the workload to be written");
    return text;
}

}
