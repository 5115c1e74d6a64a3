#include "changes.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/workload/mix.hpp"
#include "schema.hpp"
#include "what_ifs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

namespace pgcontend::advising {
namespace {

using Changes = std::vector<Change>;

NamedValue word(std::string key, std::string value) {
    return {std::move(key), std::move(value)};
}

NamedValue number(std::string key, std::uint64_t value) {
    return {std::move(key), static_cast<std::int64_t>(value)};
}

std::string alter_system(const NamedValue& setting) {
    const char* quote = std::holds_alternative<std::string>(setting.value) ? "'" : "";
    return fmt::format("ALTER SYSTEM SET {0} = {1}{2}{1};", setting.key, quote,
                       to_text(setting.value));
}

Change make(std::string key, std::string title, std::string cost, std::vector<NamedValue> settings,
            std::vector<std::string> statements) {
    Change change;
    change.family = key;
    change.remedy.keys = {std::move(key)};
    change.remedy.title = std::move(title);
    change.remedy.cost = std::move(cost);
    change.remedy.statements = std::move(statements);
    change.assignments = change.remedy.settings = std::move(settings);
    return change;
}

// The settings only describe it; the model sees it through the steps.
Change adapting(Change change, Adapt adapt) {
    change.assignments.clear();
    change.adapts = {std::move(adapt)};
    return change;
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
    to.insert(to.end(), more.begin(), more.end());
}

// The least size that does as well as any, and never less than now: the lock table would shrink.
std::uint32_t advised_max_locks(const Situation& now) {
    const std::vector<FastPathSize>& sizes = now.sizing.sizes;
    const double allowed = now.sizing.smallest || sizes.empty() ? 0 : sizes.back().overflows * 1.05;
    for (const FastPathSize& size : sizes)
        if (size.overflows <= allowed)
            return std::max(size.max_locks_per_transaction, now.settings.max_locks_per_transaction);
    return now.settings.max_locks_per_transaction;
}

void add_fast_path(Changes& changes, const Situation& now) {
    const std::uint32_t value = advised_max_locks(now);
    const bool is_raised = value > now.settings.max_locks_per_transaction;
    const bool overflows = now.baseline.totals.kernel.locks.fastpath_overflows > 0;
    Change raise = raise_max_locks(value);
    if (now.settings.release < 18) {
        Change upgrade = raise;
        upgrade.remedy.keys = {"upgrade"};
        upgrade.remedy.title = "upgrade to PostgreSQL 18";
        upgrade.remedy.cost = "a major upgrade";
        upgrade.remedy.settings.insert(upgrade.remedy.settings.begin(), word("design", "pg18"));
        upgrade.assignments = upgrade.remedy.settings;
        upgrade.remedy.statements = {"pg_upgrade to 18"};
        if (is_raised)
            append(upgrade.remedy.statements, raise.remedy.statements);
        else
            upgrade.remedy.cautions.clear();
        changes.push_back(upgrade);
        raise.remedy.reason = "before 18 it does not enlarge the fast path";
    } else if (!overflows) {
        raise.remedy.reason = "no lock overflows the fast path";
    } else if (!is_raised) {
        raise.remedy.reason = "no value puts more locks on the fast path";
    }
    changes.push_back(raise);
}

void add_plans(Changes& changes, const Situation& now) {
    const auto force = [](const std::string& kind) {
        const NamedValue mode = word("plan_cache_mode", "force_" + kind + "_plan");
        Change change = make(kind + "_plans", "force " + kind + " plans", "no restart", {mode},
                             {fmt::format("SET plan_cache_mode = force_{}_plan;", kind)});
        change.family = "plans";
        if (kind == "generic")
            change.remedy.cautions = {"one plan must then suit every value of the parameters"};
        return change;
    };
    Change prepare =
        make("prepare", "use prepared statements", "a change to the application",
             {word("protocol", "prepared")},
             {"PREPARE each statement once, or turn on the driver's prepared statements"});
    prepare.family = "plans";

    if (now.settings.workload_file.empty() && now.settings.protocol == Protocol::simple) {
        changes.push_back(prepare);
    } else if (now.settings.workload_file.empty()) {
        append(changes, {force("generic"), force("custom")});
    } else if (has_both_plans(now.workload)) {
        append(changes, {adapting(force("generic"), use_generic_plans),
                         adapting(force("custom"), use_custom_plans)});
    } else {
        prepare.remedy.cautions = {"an estimate; capture with -M prepared to be sure"};
        Workload prepared = now.workload;
        skip_planning(prepared);
        if (prepared == now.workload)
            prepare.remedy.reason = "no plan here is sure to be reused; capture with -M prepared";
        changes.push_back(adapting(prepare, skip_planning));
    }
}

void add_indexes(Changes& changes, const Situation& now) {
    const std::vector<std::uint32_t> indexes = unscanned_indexes(now.workload);
    Change drop = make("drop_indexes", "drop unscanned indexes", "a schema change",
                       {number("drop_indexes", indexes.size())}, {});
    drop.remedy.cautions = {"first check that no constraint or other query needs them"};
    const Schema schema(now.workload);
    std::set<std::uint32_t> wholes;
    for (const std::uint32_t index : indexes)
        wholes.insert(schema.whole_index(index));
    for (const std::uint32_t index : wholes)
        drop.remedy.statements.push_back(
            fmt::format("DROP INDEX {};", quote_relation(now.workload.relations[index].name)));
    if (std::ranges::any_of(wholes,
                            [&](auto index) { return schema.partition(index).has_value(); }))
        drop.remedy.cautions.emplace_back(
            "where one belongs to a partitioned index, drop that instead");
    if (indexes.empty()) drop.remedy.reason = "none is locked needlessly";
    changes.push_back(adapting(drop, drop_unscanned_indexes));
}

void add_partitions(Changes& changes, const Situation& now) {
    const Schema schema(now.workload);
    std::uint32_t partitions = 0;
    for (std::uint32_t place = 0; place < now.workload.relations.size(); ++place)
        partitions += schema.partition(place) == place;
    if (partitions < 2) return;

    const std::uint32_t half = (partitions + 1) / 2;
    Change fewer = make("fewer_partitions", "halve the partitions", "rewriting the table",
                        {number("partitions", half)},
                        {fmt::format("merge the {} partitions into {}", partitions, half)});
    if (now.settings.workload_file.empty()) return changes.push_back(fewer);

    Change prune =
        make("prune", "prune partitions when planning", "a change to the queries",
             {{"prune_partitions", true}}, {"add a condition on the partition key: AND key = $1"});
    prune.role = Change::Role::unpaired; // A reused plan would undo it.
    prune.remedy.cautions = {"only where a query needs one partition"};
    append(changes, {adapting(fewer, halve_partitions), adapting(prune, prune_partitions)});
}

void add_pools(Changes& changes, const Situation& now) {
    const std::uint32_t threads = now.question.machine.threads();
    const auto pool = [](std::uint32_t size) {
        return make(
            "pool", "use a smaller pool", "a transaction pooler, where clients queue",
            {number("pool_size", size)},
            {fmt::format("PgBouncer: pool_mode = transaction, default_pool_size = {}", size)});
    };
    const bool needs_own_session = any_step_run(now.workload, [](const Step& step) {
        const auto* lock = std::get_if<step::Lock>(&step);
        return lock != nullptr && lock->target.type == LockTagType::advisory &&
               lock->scope == LockScope::session;
    });
    const std::uint32_t most = std::min(threads, now.baseline.backends * 2 / 3);
    for (const std::uint32_t size : std::set{most, most / 2, most / 4}) {
        if (size == 0) continue;
        changes.push_back(pool(size));
        if (!needs_own_session) continue;
        changes.back().remedy.reason = "a transaction pooler breaks session advisory locks";
        break;
    }
}

void add_process(Changes& changes, const Situation& now) {
    const KernelCounters& counted = now.baseline.totals.kernel;
    const Settings defaults;
    Change malloc =
        make("malloc", "tune malloc",
             fmt::format("a restart; each backend keeps up to {} more",
                         format_bytes(std::uint64_t{defaults.malloc_top_pad} * 1024)),
             {word("allocator", "glibc_tuned")},
             {fmt::format(
                 "export MALLOC_TOP_PAD_={} MALLOC_MMAP_THRESHOLD_={} MALLOC_TRIM_THRESHOLD_={}",
                 defaults.malloc_top_pad * 1024, defaults.malloc_mmap_threshold * 1024,
                 defaults.malloc_trim_threshold * 1024)});
    malloc.removes = {Cause::malloc};
    if (now.settings.allocator == AllocatorKind::glibc_tuned)
        malloc.remedy.reason = "it is tuned already";
    else if (counted.page_faults == 0)
        malloc.remedy.reason = "no page faults";
    changes.push_back(malloc);

    // A pooled backend serves every tenant in turn.
    const std::uint64_t schemas =
        now.settings.pool_size > 0 ? working_tenants(now.workload).size() : 1;
    constexpr std::uint64_t other_files = 100;
    constexpr std::uint64_t most_files = 1 << 20; // Linux's default fs.nr_open.
    const NamedValue limit = number(
        "max_files_per_process",
        std::min(std::bit_ceil(schemas * now.workload.relations.size() + other_files), most_files));
    Change files = make("max_files", "raise max_files_per_process", "a restart", {limit},
                        {alter_system(limit)});
    files.remedy.cautions = {"the server's ulimit -n must allow as many"};
    files.removes = {Cause::file_opens};
    if (counted.files.opens == 0) files.remedy.reason = "no file is reopened";
    changes.push_back(files);
}

void add_buffers(Changes& changes, const Situation& now) {
    std::uint64_t pages = 0;
    for (const Relation& relation : now.workload.relations)
        pages += std::uint64_t{relation.pages} * now.workload.tenants.count;
    // The model keeps a descriptor for each buffer, which bounds what is tried.
    const std::uint64_t current = now.settings.shared_buffers;
    const std::uint64_t most = std::max<std::uint64_t>(2 * current, (8ULL << 30) / page_bytes);
    const std::uint64_t wanted = std::min(std::bit_ceil(pages), most);

    const NamedValue size = word("shared_buffers", format_bytes(wanted * page_bytes));
    Change buffers =
        make("shared_buffers", "raise shared_buffers", "a restart", {size}, {alter_system(size)});
    buffers.removes = {Cause::buffer_misses};
    if (wanted <= current || now.baseline.hit_ratio() == 1)
        buffers.remedy.reason = "the pages read fit already";
    else
        buffers.remedy.cost +=
            fmt::format("; {} of memory", format_bytes((wanted - current) * page_bytes));
    changes.push_back(buffers);
}

void add_cores(Changes& changes, const Situation& now) {
    const Machine& machine = now.question.machine;
    const std::uint32_t vcpus = 2 * machine.threads();
    Change cores = make("cores", "double the cores", "a larger machine", {number("vcpus", vcpus)},
                        {fmt::format("move from {} vCPUs to {}", machine.threads(), vcpus)});
    cores.assignments.clear();
    cores.role = Change::Role::unpaired; // Cores come after the software is fixed.
    cores.removes = {Cause::cpu};
    cores.machine = machine;
    cores.machine->cores_per_socket *= 2;
    cores.machine->vcpus *= 2;
    if (now.baseline.backends <= machine.cores()) cores.remedy.reason = "each backend has a core";
    if (vcpus <= thread_limit) changes.push_back(cores);
}

void add_unreleased(Changes& changes, const Situation& now) {
    const NamedValue max_locks = number("max_locks_per_transaction", advised_max_locks(now));
    const auto patch = [&](const char* key, const char* family, const char* title,
                           std::vector<NamedValue> settings) {
        changes.push_back(
            make(key, title, "a PostgreSQL that is not released", std::move(settings), {}));
        changes.back().family = family;
    };
    patch("pg19", "fast_path", "run PostgreSQL 19", {word("design", "pg19"), max_locks});
    patch("next", "fast_path", "build the design \"next\"", {word("design", "next"), max_locks});
    patch("lock_partitions", "fast_path", "build with 128 lock partitions",
          {number("lock_partitions", 128)});
    patch("memory_pool", "malloc", "build with a memory pool", {word("allocator", "pool")});
}

void add_probes(Changes& changes, const Situation& now) {
    const auto probe = [&](const char* key, Cause cause, Adapt adapt) {
        changes.push_back(adapting(make(key, key, "", {}, {}), std::move(adapt)));
        changes.back().role = Change::Role::probe;
        changes.back().removes = {cause};
    };
    const Result& run = now.baseline;
    double conflicts = 0;
    double pages = run.prediction->time_shares[static_cast<std::size_t>(Activity::cache_lines)];
    for (std::size_t event = 0; event < wait_event_names.size(); ++event) {
        const double share = run.share(run.totals.kernel.waits[event]);
        if (wait_event_names[event].type == "Lock") conflicts += share;
        if (wait_event_names[event].event.starts_with("Buffer")) pages += share;
    }
    if (conflicts > 0 || run.totals.kernel.locks.fastpath_diverted > 0)
        probe("conflicts", Cause::lock_conflicts, remove_conflicts);
    // With misses, the probe would remove those as well.
    if (pages > least_gain - 1 && run.hit_ratio() > 0.99)
        probe("pages", Cause::hot_pages, remove_reads);
}

}

Change raise_max_locks(std::uint32_t value) {
    const NamedValue setting = number("max_locks_per_transaction", value);
    Change change = make("max_locks", "raise max_locks_per_transaction", "a restart", {setting},
                         {alter_system(setting)});
    change.remedy.cautions = {"raise max_locks_per_transaction on standbys first"};
    change.family = "fast_path";
    change.removes = {Cause::lock_manager};
    return change;
}

std::vector<Change> changes_for(const Situation& situation) {
    Changes changes;
    for (const auto add : {add_fast_path, add_plans, add_indexes, add_partitions, add_pools,
                           add_process, add_buffers, add_cores, add_probes})
        add(changes, situation);
    if (situation.question.unreleased) add_unreleased(changes, situation);
    return changes;
}

Change both(const Change& first, const Change& second) {
    Change pair = first;
    Remedy& remedy = pair.remedy;
    remedy.title += " and " + second.remedy.title;
    constexpr std::string_view restart = "a restart";
    if (remedy.cost.starts_with(restart) && second.remedy.cost.starts_with(restart))
        remedy.cost += second.remedy.cost.substr(restart.size());
    else
        remedy.cost += "; " + second.remedy.cost;
    append(remedy.keys, second.remedy.keys);
    append(remedy.settings, second.remedy.settings);
    append(remedy.statements, second.remedy.statements);
    append(remedy.cautions, second.remedy.cautions);
    remedy.gains_alone = {first.remedy.gain.value_or(0), second.remedy.gain.value_or(0)};
    append(pair.assignments, second.assignments);
    append(pair.adapts, second.adapts);
    append(pair.removes, second.removes);
    if (first.removes.empty() || second.removes.empty()) pair.removes.clear();
    std::ranges::sort(pair.removes);
    return pair;
}

}
