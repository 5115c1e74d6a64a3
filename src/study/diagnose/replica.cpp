#include "replica.hpp"

#include "../capture/steps.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/workload_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace pgcontend::diagnosis {
namespace {

// So many that two transactions all but never meet on one.
constexpr std::uint32_t cold_keys = 250'000;
constexpr std::uint32_t most_working_clients = 2000;
// Idle connections cost the server little, and the model a fiber each.
constexpr std::uint32_t most_idle_modelled = 500;

Duration time_each(double sessions, double rate) {
    constexpr double longest_seconds = 3600;
    return from_seconds(std::min(quotient(sessions, rate), longest_seconds));
}

double writing_rate(const Traffic& traffic) {
    double rate = 0;
    for (const SeenTransaction& transaction : traffic.transactions)
        rate += transaction.writes() ? transaction.rate : 0;
    return rate;
}

class StepWriter {
public:
    StepWriter(const Relations& relations, const Traffic& traffic, const Contention& contention)
        : relations_(relations), traffic_(traffic), contention_(contention),
          layout_(relations.catalog()), maker_(layout_, {}) {
        for (const SeenTransaction& transaction : traffic.transactions)
            block_rate_ += transaction.is_block ? transaction.rate : 0;
    }

    const capture::Layout& layout() const { return layout_; }

    // Time in BEGIN and COMMIT is shared evenly among the transactions that have them.
    std::vector<Step> steps_of(const SeenTransaction& transaction) {
        steps_.clear();
        drawn_.clear();
        const double control_rate = block_rate_ > 0 ? block_rate_ : traffic_.rate();
        const bool has_control = transaction.is_block || block_rate_ == 0;
        if (has_control) {
            compute(time_each(traffic_.in_control[Spent::cpu], control_rate));
            pause(traffic_.in_control, control_rate);
        }
        for (const SeenTransaction::Part& part : transaction.parts)
            add_statement(transaction, part);
        if (has_control) compute(time_each(traffic_.in_commit[Spent::cpu], control_rate));
        return std::move(steps_);
    }

private:
    void compute(Duration time) {
        if (time > Duration::zero())
            steps_.emplace_back(step::Compute{step::Compute::Kind::statement, 0, time});
    }

    // A wait that is not simulated is replayed as a sleep, which does not grow with the load.
    void pause(const Sessions& sessions, double rate) {
        if (const double asleep = sessions[Spent::sleep] + sessions[Spent::outside]; asleep > 0)
            steps_.emplace_back(step::Sleep{time_each(asleep, rate)});
        if (sessions[Spent::idle_in_transaction] > 0)
            steps_.emplace_back(
                step::Sleep{time_each(sessions[Spent::idle_in_transaction], rate), true});
    }

    // The planner opens every index of a table, and a kept plan only those that it scans.
    bool is_planned(const SeenTransaction::Part& part) const {
        if (!part.profile->outline().has_parameters) return true;
        std::set<Oid> locked;
        for (const Hold& hold : part.takes)
            locked.insert(hold.id);
        return std::ranges::any_of(locked, [&](Oid table) {
            const std::vector<Oid> indexes = relations_.catalog().indexes_of(table);
            return indexes.size() > 2 &&
                   std::ranges::all_of(indexes, [&](Oid index) { return locked.contains(index); });
        });
    }

    server::Effect effect_of(const SeenTransaction& transaction,
                             const SeenTransaction::Part& part) const {
        const Profile& profile = *part.profile;
        server::Effect effect;
        for (const Hold& hold : part.takes) {
            if (hold.type != LockTagType::relation || !relations_.catalog().find(hold.id)) continue;
            effect.taken.push_back({hold.type, hold.id, 0, hold.mode, hold.fastpath});
            // This has the indexes of a table that is written locked for the statement's length.
            if (hold.mode == LockMode::row_exclusive &&
                relations_.catalog().relation(hold.id).kind == RelationKind::table)
                effect.accesses[hold.id] = {};
        }
        std::sort(effect.taken.begin(), effect.taken.end());
        effect.planned = is_planned(part);
        effect.cached_plan = !effect.planned;

        // pg_stat_statements times only execution, so the rest is parsing and planning.
        const Duration cpu = time_each(profile.sessions[Spent::cpu], transaction.rate);
        const observe::Statement& statement = *profile.statement;
        double planning_share = 0.5;
        if (statement.planned_locks && cpu > Duration::zero())
            planning_share = to_seconds(statement.planning) / to_seconds(cpu);
        else if (statement.calls && profile.sessions.active() > 0)
            planning_share = 1 - quotient(to_seconds(statement.execution), *statement.calls) *
                                     profile.rate / profile.sessions.active();
        if (effect.planned)
            effect.times.planning =
                from_seconds(to_seconds(cpu) * std::clamp(planning_share, 0.0, 0.9));
        effect.times.execution = cpu - effect.times.planning;
        return effect;
    }

    // A partitioned table's rows are put in one partition: which matters only for their pages.
    RelationChoice place_of_rows(Oid table) const {
        return {layout_.place(relations_.catalog().with_partitions(table).back()).position, 1};
    }

    void add_claim(const Claim& claim, double rate) {
        const Hotspot& hotspot = contention_.hotspots[claim.hotspot];
        // Only key 0 can pick an advisory lock.
        const auto key = static_cast<std::uint8_t>(hotspot.table == 0 ? 0 : claim.hotspot + 1);
        const bool dequeues = claim.row.action == step::Row::Action::dequeue;
        if (drawn_.insert(claim.hotspot).second && !dequeues)
            steps_.emplace_back(step::DrawKey{static_cast<std::uint16_t>(claim.hotspot), key});
        if (hotspot.table == 0) {
            steps_.emplace_back(
                step::Lock{{LockTagType::advisory, {}, 0, 1, cold_keys}, claim.mode});
            if (hotspot.held_between_transactions > 0)
                steps_.emplace_back(
                    step::Sleep{time_each(hotspot.held_between_transactions, rate), true});
            return;
        }
        step::Row row = claim.row;
        row.relation = place_of_rows(hotspot.table);
        row.key = key;
        row.row_count = cold_keys;
        steps_.emplace_back(row);
    }

    void add_statement(const SeenTransaction& transaction, const SeenTransaction::Part& part) {
        const Profile& profile = *part.profile;
        steps_.emplace_back(step::Snapshot{});
        const capture::Variant variant{PlanKind::unknown, 1, {{effect_of(transaction, part)}}};
        std::ranges::move(maker_.steps_of(variant, {}), std::back_inserter(steps_));

        const auto claims = contention_.claims.find(profile.number);
        const bool has_claims = claims != contention_.claims.end();
        // A row is held from somewhere within its statement's execution: the middle is taken.
        Duration rest{};
        if (has_claims) {
            for (Step& step : std::views::reverse(steps_))
                if (auto* const work = std::get_if<step::Compute>(&step)) {
                    if (work->kind == step::Compute::Kind::execution &&
                        profile.sessions[Spent::cpu] > 0)
                        rest = work->time /= 2;
                    break;
                }
            for (const Claim& claim : claims->second)
                add_claim(claim, transaction.rate);
        }
        compute(rest);

        // Any other write still has a commit to flush.
        const auto written = std::ranges::find_if(part.takes, [&](const Hold& hold) {
            const Relation* const relation = relations_.catalog().find(hold.id);
            return hold.mode == LockMode::row_exclusive && relation != nullptr &&
                   relation->is_table();
        });
        if (written != part.takes.end() &&
            (!has_claims || profile.outline().rows == sql::Outline::Rows::insert))
            steps_.emplace_back(step::Row{.relation = place_of_rows(written->id),
                                          .action = step::Row::Action::insert,
                                          .row_count = 0});
        pause(profile.sessions, transaction.rate);
    }

    const Relations& relations_;
    const Traffic& traffic_;
    const Contention& contention_;
    capture::Layout layout_;
    capture::StepMaker maker_;
    double block_rate_ = 0;
    std::vector<Step> steps_;
    std::set<std::size_t> drawn_; // A transaction that returns to a table returns to its row.
};

std::vector<double> heated(std::vector<double> shares, double heat) {
    if (heat == 0) return {};
    for (double& share : shares)
        share *= heat <= 1 ? heat : 2 - heat;
    if (heat > 1 && !shares.empty()) shares.front() += heat - 1;
    // Rounded down, so that they never add up to more than 1.
    for (double& share : shares)
        share = std::floor(share * 1e6) / 1e6;
    return shares;
}

}

Variables modelled_settings(const Recording& recording) {
    Variables variables{{"design", fmt::format("pg{}", std::clamp(recording.release, 15U, 19U))},
                        {"page_read_time", "0"},
                        {"page_write_time", "0"}};
    for (const std::string name : capture::copied_settings)
        if (name != "shared_buffers" && !recording.setting(name).empty())
            variables[name] = recording.setting(name);
    return variables;
}

Settings resolve_variables(const Variables& variables) {
    std::vector<Assignment> assignments;
    for (const auto& [key, value] : variables)
        assignments.push_back({key, value, "the server's settings"});
    return resolve(assignments);
}

Replica::Replica(const Recording& recording, const Measures& measures, const Relations& relations,
                 const Traffic& traffic, const Contention& contention, bool is_flat_out)
    : recording_(recording), traffic_(traffic), contention_(contention), is_flat_out_(is_flat_out) {
    StepWriter writer(relations, traffic, contention);
    ClientGroup group;
    group.name = "clients";
    for (const SeenTransaction& transaction : traffic.transactions) {
        group.mix.push_back({static_cast<std::uint32_t>(group.mix.size()), transaction.rate});
        as_seen_.transactions.push_back({transaction.name, writer.steps_of(transaction)});
    }
    writer.layout().declare_relations(as_seen_, false);

    double held_while_idle = 0;
    for (const Hotspot& hotspot : contention.hotspots) {
        held_while_idle += hotspot.held_between_transactions;
        as_seen_.distributions.push_back(
            {.name = fmt::format("keys_{}", as_seen_.distributions.size() + 1),
             .values = cold_keys});
    }

    const std::uint32_t connections = std::max(measures.connections, traffic.clients);
    if (is_flat_out) {
        group.clients = traffic.clients;
        const double thinking = traffic.clients - measures.sessions.busy() - held_while_idle;
        group.think_time = time_each(std::max(thinking, 0.0), traffic.rate());
    } else {
        // A pool would bring its spare connections into use as the load grew.
        constexpr std::uint32_t growth_of_pool = 4;
        group.clients = std::min(connections, growth_of_pool * traffic.clients);
        group.rate = std::max(traffic.rate(), 0.001);
    }
    group.clients = std::min(group.clients, most_working_clients);
    // A workload needs a transaction, and a quiet server's is still wanted for its tables' sizes.
    if (group.mix.empty()) {
        group = {.name = "clients", .clients = 1, .mix = {{0, 1}}, .start = {}};
        as_seen_.transactions.push_back({"nothing", {step::Sleep{std::chrono::seconds(1), true}}});
    }
    const std::uint32_t working = group.clients;
    as_seen_.groups.push_back(std::move(group));
    if (connections > working)
        as_seen_.groups.push_back(
            {.name = "idle", .clients = connections - working, .mix = {}, .start = {}});

    as_seen_.description = fmt::format("{}, as watched for {:.0f} s", printable(recording.database),
                                       to_seconds(recording.length()));
    as_seen_.coverage = traffic.coverage;
    as_seen_.statistics_age = recording.statistics_age;
}

Unknowns Replica::first_guess() const {
    return {.flush_time = std::min<Duration>(
                time_each(traffic_.sessions()[Spent::commit], writing_rate(traffic_)),
                std::chrono::seconds(1)),
            .heat = std::vector<double>(contention_.hotspots.size(), 1)};
}

Workload Replica::workload(const Unknowns& unknowns) const {
    Workload workload = as_seen_;
    for (Transaction& transaction : workload.transactions)
        for (Step& step : transaction.steps)
            if (auto* const compute = std::get_if<step::Compute>(&step))
                compute->time = from_seconds(to_seconds(compute->time) * unknowns.cpu_share);
    for (std::size_t number = 0; KeyDistribution & keys : workload.distributions) {
        keys.frequencies = heated(contention_.hotspots[number].shares, unknowns.heat[number]);
        keys.rest = static_cast<std::uint32_t>(keys.frequencies.size());
        if (keys.rest > 0) keys.kind = KeyDistribution::Kind::listed;
        ++number;
    }
    return workload;
}

// The flush time stands for all that a commit was seen to wait for, commit_delay included.
Variables Replica::variables(const Unknowns& unknowns) const {
    Variables variables = modelled_settings(recording_);
    variables["workload_file"] = workload_file_name;
    variables["commit_delay"] = "0";
    variables["commit_flush_time"] = fmt::format(
        "{}us", std::chrono::round<std::chrono::microseconds>(unknowns.flush_time).count());
    if (recording_.setting("synchronous_commit") == "off" &&
        unknowns.flush_time == Duration::zero())
        variables["synchronous_commit"] = "off";
    return variables;
}

Settings Replica::settings(const Unknowns& unknowns) const {
    Workload modelled = workload(unknowns);
    for (ClientGroup& group : modelled.groups)
        if (group.mix.empty()) group.clients = std::min(group.clients, most_idle_modelled);
    Settings settings = resolve_variables(variables(unknowns));
    settings.workload_text = std::make_shared<const std::string>(write_workload(modelled));
    return settings;
}

}
