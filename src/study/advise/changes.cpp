#include "changes.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/values.hpp"
#include "pgcontend/workload/mix.hpp"
#include "statements.hpp"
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

// One setting of the server's, which needs a restart.
Change raise_setting(std::string key, const NamedValue& setting, const Settings& present) {
    Change change = make_change(std::move(key), "raise " + setting.key, "a restart", {setting});
    const std::vector<NamedValue> values = describe(present);
    change.remedy.statements = {alter_system(setting)};
    change.remedy.undo = {alter_system(*std::ranges::find(values, setting.key, &NamedValue::key))};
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

Change upgrade(const char* key, unsigned release, std::uint32_t max_locks, const Situation& now) {
    const bool is_raised = max_locks > now.settings.max_locks_per_transaction;
    Change change = raise_max_locks(max_locks, now.settings);
    Remedy& remedy = change.remedy;
    remedy.keys = {key};
    remedy.title = fmt::format("upgrade to PostgreSQL {}", release);
    remedy.cost = "a major upgrade";
    remedy.settings.insert(remedy.settings.begin(), word("design", fmt::format("pg{}", release)));
    change.assignments = remedy.settings;
    remedy.steps = {fmt::format(
        "{} to {}{}", now.question.managed ? "have the service upgrade" : "pg_upgrade", release,
        is_raised && now.question.managed ? ""
        : is_raised                       ? ", then run the SQL on the new server and restart it"
                                          : ", and carry max_locks_per_transaction over")};
    if (!is_raised) remedy.statements = remedy.undo = remedy.cautions = {};
    return change;
}

// 19's lock table cannot grow into spare memory, so the same value holds about half as many locks.
Change upgrade_to_19(const Situation& now) {
    constexpr std::uint32_t most = 1 << 30;
    const std::uint32_t present = std::min(now.settings.max_locks_per_transaction, most / 2);
    Change change = upgrade("pg19", 19, std::max(2 * present, advised_max_locks(now)), now);
    change.remedy.cautions.insert(change.remedy.cautions.begin(),
                                  "19 needs twice the max_locks_per_transaction for the same room");
    change.role = Change::Role::unpaired; // It would only repeat the pairs of 18's fast path.
    return change;
}

void add_fast_path(Changes& changes, const Situation& now) {
    const std::uint32_t value = advised_max_locks(now);
    Change raise = raise_max_locks(value, now.settings);
    if (now.settings.release < 18)
        raise.remedy.reason = "before 18 it does not enlarge the fast path";
    else if (now.baseline.totals.kernel.locks.fastpath_overflows == 0)
        raise.remedy.reason = "no lock overflows the fast path";
    else if (value == now.settings.max_locks_per_transaction)
        raise.remedy.reason = "no value puts more locks on the fast path";
    changes.push_back(raise);
}

// The share of backends' time that another release's lock and buffer managers could change.
double share_in_managers(const Result& run) {
    double share = 0;
    for (const Activity activity : {Activity::managers, Activity::cache_lines, Activity::spinning,
                                    Activity::switching, Activity::run_queue})
        share += run.prediction->time_shares[static_cast<std::size_t>(activity)];
    for (std::size_t event = 0; event < wait_event_names.size(); ++event)
        if (const std::string_view name = wait_event_names[event].event;
            name == "LockManager" || name == "SpinDelay" || name.starts_with("Buffer"))
            share += run.share(run.totals.kernel.waits[event]);
    return share;
}

void add_upgrades(Changes& changes, const Situation& now) {
    Changes upgrades;
    if (now.settings.release < 18)
        upgrades.push_back(upgrade("upgrade", 18, advised_max_locks(now), now));
    if (now.settings.release < 19) upgrades.push_back(upgrade_to_19(now));
    constexpr double least_share = 0.01;
    for (Change& change : upgrades) {
        if (share_in_managers(now.baseline) < least_share)
            change.remedy.reason = "the lock and buffer managers take under 1% of the time";
        changes.push_back(std::move(change));
    }
}

constexpr const char* prepared_behind_pooler =
    "behind PgBouncer in transaction mode, that needs 1.21 or later and max_prepared_statements "
    "above 0, such as 200; SQL's own PREPARE does not work there";

Change force_plans(const std::string& kind, const Settings& present) {
    const std::string mode = "force_" + kind + "_plan";
    const auto set = [](const std::string& value) {
        return fmt::format("ALTER ROLE CURRENT_USER SET plan_cache_mode = {};", value);
    };
    Change change = make_change(kind + "_plans", "force " + kind + " plans", "no restart",
                                {word("plan_cache_mode", mode)});
    change.family = "plans";
    change.remedy.statements = {set(mode)};
    change.remedy.undo = {present.plan_cache_mode == PlanCacheMode::automatic
                              ? "ALTER ROLE CURRENT_USER RESET plan_cache_mode;"
                              : set(setting_text(present, "plan_cache_mode"))};
    change.remedy.steps = {"run the SQL as the application's role, or put its name in; then have "
                           "the application and any pooler reconnect"};
    if (kind == "generic")
        change.remedy.cautions = {"one plan must then suit every value of the parameters"};
    return change;
}

void add_plans(Changes& changes, const Situation& now) {
    const Change generic = force_plans("generic", now.settings);
    const Change custom = force_plans("custom", now.settings);
    Change prepare = make_change("prepare", "use prepared statements",
                                 "a change to the application", {word("protocol", "prepared")});
    prepare.remedy.steps = {"turn on the driver's prepared statements, as with pgJDBC's "
                            "prepareThreshold or psycopg's prepare_threshold",
                            prepared_behind_pooler};
    prepare.family = "plans";
    if (now.settings.workload_file.empty() && now.settings.protocol == Protocol::simple) {
        changes.push_back(prepare);
    } else if (now.settings.workload_file.empty()) {
        append(changes, {generic, custom});
    } else if (has_both_plans(now.workload)) {
        append(changes, {adapting(generic, use_generic_plans), adapting(custom, use_custom_plans)});
    } else if (has_prepared_twins(now.workload)) {
        changes.push_back(adapting(prepare, use_prepared_twins));
    } else if (!now.workload.coverage) {
        prepare.remedy.cautions = {"an estimate; capture the workload to be sure"};
        Workload prepared = now.workload;
        skip_planning(prepared);
        if (prepared == now.workload) prepare.remedy.reason = "no plan here is sure to be reused";
        changes.push_back(adapting(prepare, skip_planning));
    }
}

void add_indexes(Changes& changes, const Situation& now) {
    changes.push_back(index_change(now.workload));
}

void add_partitions(Changes& changes, const Situation& now) {
    std::uint32_t partitions = 0;
    for (const Relation& relation : now.workload.relations)
        partitions += now.workload.relations.is_leaf_partition(relation);
    if (partitions < 2) return;

    const std::uint32_t half = (partitions + 1) / 2;
    Change fewer = make_change("fewer_partitions", "halve the partitions", "rewriting the table",
                               {number("partitions", half)});
    fewer.remedy.steps = {fmt::format("merge the {} partitions into {}", partitions, half)};
    if (now.settings.workload_file.empty()) return changes.push_back(fewer);

    Change prune = make_change("prune", "prune partitions when planning", "a change to the queries",
                               {{"prune_partitions", true}});
    prune.remedy.steps = {"add a condition on the partition key: AND key = $1"};
    prune.role = Change::Role::unpaired; // A reused plan would undo it.
    prune.remedy.cautions = {"only where a query needs one partition"};
    append(changes, {adapting(fewer, halve_partitions), adapting(prune, prune_partitions)});
}

void add_pools(Changes& changes, const Situation& now) {
    const std::uint32_t threads = now.question.machine.threads();
    const auto pool = [&](std::uint32_t size) {
        Change change =
            make_change("pool", "use a smaller pool", "a transaction pooler, where clients queue",
                        {number("pool_size", size)});
        change.remedy.steps = {fmt::format(
            "in PgBouncer: pool_mode = transaction, default_pool_size = {0}, max_db_connections = "
            "{0}, max_client_conn of at least {1}, and max_prepared_statements = 200 for the "
            "driver's prepared statements",
            size, now.workload.clients())};
        change.remedy.cautions = {
            "transaction pooling breaks SET, LISTEN, SQL's PREPARE, session advisory locks, WITH "
            "HOLD cursors and temporary tables that outlive a transaction"};
        return change;
    };
    const bool needs_own_session = any_step_run(now.workload, [](const Step& step) {
        const auto* lock = std::get_if<step::Lock>(&step);
        return lock != nullptr && lock->target.type == LockTagType::advisory &&
               lock->scope == LockScope::session;
    });
    const std::uint32_t most = std::min(threads, now.baseline.backends * 2 / 3);
    std::set sizes{most, most / 2, most / 4};
    // Each who waits for a hot row slows its holder, so there a handful may be best.
    if (!now.baseline.hot_rows.empty()) sizes.insert(std::min(most, 3U));
    for (const std::uint32_t size : sizes) {
        if (size == 0) continue;
        changes.push_back(pool(size));
        if (!needs_own_session) continue;
        changes.back().remedy.reason = "a transaction pooler breaks session advisory locks";
        break;
    }
}

void add_process(Changes& changes, const Situation& now) {
    if (now.question.managed) return;
    const KernelCounters& counted = now.baseline.totals.kernel;
    const auto tuned = [](std::string_view key) { return parse_bytes(setting_text({}, key)); };
    Change malloc = make_change("malloc", "tune malloc",
                                fmt::format("a restart; each backend keeps up to {} more",
                                            format_bytes(tuned("malloc_top_pad"))),
                                {word("allocator", "glibc_tuned")});
    malloc.remedy.steps = {
        fmt::format("give the postmaster MALLOC_TOP_PAD_={} MALLOC_MMAP_THRESHOLD_={} "
                    "MALLOC_TRIM_THRESHOLD_={}",
                    tuned("malloc_top_pad"), tuned("malloc_mmap_threshold"),
                    tuned("malloc_trim_threshold")),
        "under systemd: systemctl edit the server's unit, and put them after Environment= in "
        "[Service]",
        "on Debian and Ubuntu, pg_ctlcluster clears the environment: put each on a line of "
        "/etc/postgresql/VERSION/CLUSTER/environment instead",
        "then stop and start the server; a managed service does not allow this"};
    malloc.removes = {Cause::malloc};
    if (now.settings.allocator == "glibc_tuned")
        malloc.remedy.reason = "it is tuned already";
    else if (counted.page_faults == 0)
        malloc.remedy.reason = "no page faults";
    changes.push_back(malloc);

    // A pooled backend serves every tenant in turn.
    const std::uint64_t schemas =
        now.settings.pool_size > 0 ? working_tenants(now.workload).size() : 1;
    constexpr std::uint64_t other_files = 100;
    constexpr std::uint64_t most_files = 1 << 20; // Linux's default fs.nr_open.
    const std::uint64_t wanted =
        std::min(std::bit_ceil(schemas * now.workload.relations.size() + other_files), most_files);
    Change files =
        raise_setting("max_files", number("max_files_per_process", wanted), now.settings);
    files.remedy.cautions = {"the server's ulimit -n must allow as many"};
    files.removes = {Cause::file_opens};
    if (counted.files.opens == 0)
        files.remedy.reason = "no file is reopened";
    else if (wanted <= now.settings.max_files_per_process)
        files.remedy.reason = "every file fits already";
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
    Change buffers = raise_setting("shared_buffers", size, now.settings);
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
    Change cores =
        make_change("cores", "double the cores", "a larger machine", {number("vcpus", vcpus)});
    cores.remedy.steps = {fmt::format("move from {} vCPUs to {}", machine.threads(), vcpus)};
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
            make_change(key, title, "a PostgreSQL that is not released", std::move(settings)));
        changes.back().family = family;
    };
    patch("next", "fast_path", "build the design \"next\"", {word("design", "next"), max_locks});
    patch("lock_partitions", "fast_path", "build with 128 lock partitions",
          {number("lock_partitions", 128)});
    patch("memory_pool", "malloc", "build with a memory pool", {word("allocator", "pool")});
}

void add_probes(Changes& changes, const Situation& now) {
    const auto probe = [&](const char* key, Cause cause, Adapt adapt) {
        changes.push_back(adapting(make_change(key, key, "", {}), std::move(adapt)));
        changes.back().role = Change::Role::probe;
        changes.back().removes = {cause};
    };
    const Result& run = now.baseline;
    double conflicts = 0;
    double pages = run.prediction->time_shares[static_cast<std::size_t>(Activity::cache_lines)];
    for (std::size_t event = 0; event < wait_event_names.size(); ++event) {
        const double share = run.share(run.totals.kernel.waits[event]);
        const WaitEventName& wait = wait_event_names[event];
        if (wait.type == "Lock" && wait.event != "tuple" && wait.event != "transactionid")
            conflicts += share;
        if (wait.event.starts_with("Buffer")) pages += share;
    }
    if (conflicts > 0 || run.totals.kernel.locks.fastpath_diverted > 0)
        probe("conflicts", Cause::lock_conflicts, remove_conflicts);
    // With misses, the probe would remove those as well.
    if (pages > least_gain - 1 && run.hit_ratio() > 0.99)
        probe("pages", Cause::hot_pages, remove_reads);
}

}

Change make_change(std::string key, std::string title, std::string cost,
                   std::vector<NamedValue> settings) {
    Change change;
    change.family = key;
    change.remedy.keys = {std::move(key)};
    change.remedy.title = std::move(title);
    change.remedy.cost = std::move(cost);
    change.assignments = change.remedy.settings = std::move(settings);
    return change;
}

Change adapting(Change change, Adapt adapt) {
    change.assignments.clear();
    change.adapts = {std::move(adapt)};
    return change;
}

Change raise_max_locks(std::uint32_t value, const Settings& present) {
    Change change = raise_setting("max_locks", number("max_locks_per_transaction", value), present);
    change.remedy.cautions = {"raise max_locks_per_transaction on standbys first"};
    change.family = "fast_path";
    change.removes = {Cause::lock_manager};
    return change;
}

std::vector<Change> changes_for(const Situation& situation) {
    Changes changes;
    for (const auto add :
         {add_fast_path, add_process, add_buffers, add_plans, add_indexes, add_pools,
          add_write_changes, add_upgrades, add_partitions, add_cores, add_probes})
        add(changes, situation);
    if (situation.question.unreleased && !situation.question.managed)
        add_unreleased(changes, situation);
    for (std::size_t rank = 0; Change & change : changes)
        change.cost_rank = ++rank;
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
    append(remedy.undo, second.remedy.undo);
    append(remedy.steps, second.remedy.steps);
    append(remedy.cautions, second.remedy.cautions);
    remedy.gains_alone = {first.remedy.gain.value_or(0), second.remedy.gain.value_or(0)};
    pair.cost_rank += second.cost_rank;
    append(pair.assignments, second.assignments);
    append(pair.adapts, second.adapts);
    append(pair.removes, second.removes);
    if (first.removes.empty() || second.removes.empty()) pair.removes.clear();
    std::ranges::sort(pair.removes);
    return pair;
}

}
