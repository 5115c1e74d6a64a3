#include "stage.hpp"

#include "pgcontend/config/words.hpp"
#include "pgcontend/lock/mode_set.hpp"
#include "pgcontend/workload/mix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pgcontend::rehearse {
namespace {

// Each relation that was there before the migration, under every name that can only mean it.
std::map<std::string, Oid> names_in(const server::Trace& trace) {
    std::map<std::string, Oid> names, bare_names;
    for (const Relation& relation : trace.schema) {
        if (relation.oid >= trace.first_new_oid) continue;
        names[relation.name] = names[relation.nspname + '.' + relation.relname] = relation.oid;
        if (const auto [bare, is_first] = bare_names.emplace(relation.relname, relation.oid);
            !is_first)
            bare->second = 0;
    }
    std::erase_if(bare_names, [](const auto& name) { return name.second == 0; });
    names.merge(bare_names);
    return names;
}

// Of a table with thousands of partitions, a few stand for all.
std::vector<Oid> locked_tables(const server::Trace& trace) {
    constexpr std::size_t max_partitions = 8;
    constexpr std::size_t max_tables = 500;
    std::vector<Oid> tables;
    std::map<Oid, std::size_t> counts; // By root.
    for (const server::TracedStatement& statement : trace.statements)
        for (const server::TracedStep& action : statement.actions) {
            if (action.relation == 0 || action.relation >= trace.first_new_oid) continue;
            const Relation& table = trace.schema.table_of(trace.schema.relation(action.relation));
            if (tables.size() < max_tables && !is_bookkeeping(table) &&
                std::ranges::count(tables, table.oid) == 0 &&
                counts[trace.schema.root_of(table).oid]++ <= max_partitions)
                tables.push_back(table.oid);
        }
    return tables;
}

}

bool is_bookkeeping(const Relation& table) {
    return sql::is_among(table.relname,
                         {"schema_migrations", "ar_internal_metadata", "alembic_version",
                          "django_migrations", "flyway_schema_history", "goose_db_version"});
}

Oid table_named(const server::Trace& trace, const std::string& name) {
    const std::map<std::string, Oid> names = names_in(trace);
    std::string unquoted = name;
    std::erase(unquoted, '"');
    for (const std::string& spelling : {name, lower_case(name), unquoted})
        if (const auto found = names.find(spelling);
            found != names.end() && !trace.schema.relation(found->second).is_index())
            return found->second;
    std::vector<std::string_view> candidates;
    for (const auto& [known, oid] : names)
        candidates.emplace_back(known);
    throw InputError(fmt::format("the schema has no table {}; {}", in_quotes(name),
                                 suggestion(name, candidates, "write SCHEMA.TABLE")));
}

std::vector<Oid> leaves_of(const Catalog& schema, Oid table) {
    std::vector<Oid> leaves = schema.with_partitions(table);
    std::erase_if(leaves, [&](Oid oid) {
        const RelationKind kind = schema.relation(oid).kind;
        return kind != RelationKind::table && kind != RelationKind::materialized_view;
    });
    return leaves;
}

Workload uniform_traffic(const server::Trace& trace, double rate, std::uint32_t clients) {
    constexpr std::uint32_t rows = 100'000;
    Workload traffic;
    traffic.description =
        fmt::format("{} queries a second on each table, half of them writes", rate);
    ClientGroup group{.name = "traffic", .clients = clients, .mix = {}, .start = {}};
    for (const Oid table : locked_tables(trace)) {
        Transaction read{"reads of " + trace.schema.relation(table).name, {}};
        Transaction write{"writes to " + trace.schema.relation(table).name, {}};
        // A query comes to a partition through its parents.
        for (Oid oid = table; oid != 0; oid = trace.schema.relation(oid).parent) {
            if (traffic.relations.find(oid) == nullptr)
                traffic.relations.add(trace.schema.relation(oid));
            const LockTarget target{.relation = {traffic.relations.place_of(oid)}};
            read.steps.insert(read.steps.begin(), step::Lock{target});
            write.steps.insert(write.steps.begin(), step::Lock{target, LockMode::row_exclusive});
        }
        const RelationKind kind = trace.schema.relation(table).kind;
        if (kind == RelationKind::table)
            write.steps.emplace_back(step::Row{.relation = {traffic.relations.place_of(table)},
                                               .action = step::Row::Action::update,
                                               .mode = RowMode::no_key_update,
                                               .row_count = rows});
        else
            write.steps.emplace_back(step::Row{.relation = {traffic.relations.place_of(table)},
                                               .action = step::Row::Action::insert,
                                               .row_count = 0});
        if (kind == RelationKind::materialized_view) write = read;
        for (Transaction* const transaction : {&read, &write}) {
            group.mix.push_back({static_cast<std::uint32_t>(traffic.transactions.size())});
            traffic.transactions.push_back(std::move(*transaction));
        }
        group.rate += rate;
    }
    if (group.mix.empty()) {
        traffic.transactions.push_back({"nothing", {}});
        group.mix = {{0}};
        group.rate = rate;
    }
    traffic.groups = {group};
    return traffic;
}

Stage::Stage(Workload traffic, const server::Trace& trace)
    : workload_(std::move(traffic)), trace_(&trace) {
    match();
    note_locks();
    // A query has a snapshot, though a workload may not say so.
    for (Transaction& transaction : workload_.transactions)
        if (std::ranges::none_of(transaction.steps, is_one_of<step::Snapshot>))
            transaction.steps.insert(transaction.steps.begin(), step::Snapshot{});
}

void Stage::match() {
    const std::map<std::string, Oid> names = names_in(*trace_);
    for (std::uint32_t place = 0; place < workload_.relations.size(); ++place) {
        const Relation& relation = workload_.relations[place];
        if (relation.oid < first_user_oid) continue;
        lowest_oid_ = std::min(lowest_oid_, relation.oid);
        highest_oid_ = std::max(highest_oid_, relation.oid);
        const auto found = names.find(
            relation.has_server_name() ? relation.nspname + '.' + relation.relname : relation.name);
        if (found != names.end()) {
            places_[found->second] = place;
            ++shared_tables_;
        } else if (relation.is_table() && relation.parent == 0 &&
                   !relation.name.starts_with("pg_") && !relation.name.starts_with("relation_")) {
            strangers_.push_back(relation.name);
        }
    }
}

void Stage::note_locks() {
    traffic_modes_.resize(workload_.relations.size());
    any_step_run(workload_, [&](const Step& step) {
        if (const auto* const lock = std::get_if<step::Lock>(&step);
            lock != nullptr && lock->target.type == LockTagType::relation)
            for (std::uint32_t member = 0; member < lock->target.relation.count; ++member)
                traffic_modes_[lock->target.relation.first + member] |= ModeSet::bit(lock->mode);
        return false;
    });
}

std::uint32_t Stage::place_of(Oid relation) {
    if (const auto found = places_.find(relation); found != places_.end()) return found->second;
    const Relation& own = trace_->schema.relation(relation);
    Tenants& tenants = workload_.tenants;
    lowest_oid_ = std::min(lowest_oid_, ++highest_oid_);
    tenants.oid_stride = std::max(tenants.oid_stride, highest_oid_ - lowest_oid_ + 1);
    return places_[relation] =
               workload_.relations.add({.name = own.name, .oid = highest_oid_, .kind = own.kind});
}

const Relation* Stage::find(Oid relation) const {
    const auto found = places_.find(relation);
    return found == places_.end() ? nullptr : &workload_.relations[found->second];
}

bool Stage::is_in_traffic(Oid relation, LockMode mode) const {
    const auto found = places_.find(relation);
    return found != places_.end() && found->second < traffic_modes_.size() &&
           ModeSet::from_bits(traffic_modes_[found->second]).conflicts_with(mode);
}

}
