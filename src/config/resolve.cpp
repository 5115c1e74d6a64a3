#include "designs.hpp"
#include "postgres_parameters.hpp"
#include "settings_table.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/server_parameters.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace pgcontend {
namespace {

// A file's origins end in ":LINE".
bool is_from_a_file(std::string_view origin) {
    const std::size_t colon = origin.find_last_not_of("0123456789");
    return colon != std::string_view::npos && colon + 1 < origin.size() && origin[colon] == ':';
}

// The key may be a misspelling of PostgreSQL's as well as of ours.
[[noreturn]] void refuse_key(const Assignment& assignment) {
    if (is_unsimulated(assignment.key))
        throw InputError(fmt::format("{}: PostgreSQL's {} is not simulated; remove it",
                                     assignment.origin, in_quotes(assignment.key)));
    std::vector<std::string_view> known;
    for (const KeyManual& key : settings_table().manual())
        known.push_back(key.name);
    known.insert(known.end(), postgres_parameters().begin(), postgres_parameters().end());
    known.insert(known.end(), {"include", "include_dir", "include_if_exists"});
    if (std::ranges::count(known, assignment.key) != 0)
        throw InputError(fmt::format("{}: {} works only in a settings file; put it in one",
                                     assignment.origin, assignment.key));
    refuse_unknown_key(assignment, known);
}

const DesignPreset& preset_of(const Settings& settings) {
    return *std::ranges::find(design_presets(), settings.design, &DesignPreset::design);
}

void apply_design(Settings& settings) {
    const DesignPreset& preset = preset_of(settings);
    settings.release = preset.release;
    for (const auto& [key, value] : preset.defaults)
        if (!settings.is_given(key))
            settings_table().apply(settings, {std::string(key), std::string(value), "design"});
}

// The command line wins over the file even through another key: -t replaces a file's `time`.
void let_option_replace(Settings& settings, std::string_view option_key,
                        std::string_view file_key) {
    const auto option = settings.origins.find(option_key);
    const auto file = settings.origins.find(file_key);
    if (option == settings.origins.end() || file == settings.origins.end()) return;
    if (is_from_a_file(option->second) || !is_from_a_file(file->second)) return;
    settings_table().apply(settings, {file->first, setting_text({}, file_key), file->second});
    settings.origins.erase(file);
}

// Of two keys that decide the same thing, one must be 0.
void keep_one_of(Settings& settings, std::string_view first, std::string_view second,
                 std::string_view what) {
    const auto both_set = [&] {
        return setting_text(settings, first) != "0" && setting_text(settings, second) != "0";
    };
    if (both_set()) let_option_replace(settings, first, second);
    if (both_set()) let_option_replace(settings, second, first);
    if (both_set())
        settings.refuse(second, fmt::format("{} ({}) also sets {}; remove one, or set it to 0",
                                            first, settings.origins.find(first)->second, what));
}

// As InitializeFastPathLocks does in PostgreSQL 18.
std::uint32_t groups_for(std::uint32_t max_locks_per_transaction) {
    constexpr std::uint32_t slots_per_group = 16;
    return std::clamp(std::bit_ceil(max_locks_per_transaction) / slots_per_group, 1U,
                      fastpath_group_limit);
}

std::uint32_t default_groups(const Settings& settings) {
    for (const auto& [key, value] : preset_of(settings).defaults)
        if (key == "fastpath_groups")
            return static_cast<std::uint32_t>(std::stoul(std::string(value)));
    return groups_for(settings.max_locks_per_transaction);
}

bool has_shared_array(const Settings& settings) {
    return settings.fastpath == FastPathKind::shared || settings.fastpath == FastPathKind::victim;
}

void size_fast_path(Settings& settings) {
    const bool has_groups =
        settings.fastpath == FastPathKind::grouped || has_shared_array(settings);
    if (!settings.is_given("fastpath_groups"))
        settings.fastpath_groups = has_groups ? default_groups(settings) : 1;
    else if (has_shared_array(settings) && settings.fastpath_shared_groups != 0 &&
             settings.fastpath_groups != default_groups(settings))
        settings.refuse("fastpath_groups",
                        "fastpath_shared_groups also sizes the shared array; remove one");
    else if (!has_groups && settings.fastpath_groups != 1)
        settings.refuse(
            "fastpath_groups",
            fmt::format("fastpath = {}{} has no groups; set fastpath = grouped, or "
                        "remove this",
                        setting_text(settings, "fastpath"),
                        settings.is_given("fastpath")
                            ? ""
                            : ", the default of " + setting_text(settings, "design") + ","));
}

// A key that tunes one design keeps its initial value under the others.
void check_tuning(Settings& settings) {
    const auto only_under = [&](std::string_view key, bool applies, std::string_view chooser,
                                std::string_view choices) {
        const std::string initial = setting_text({}, key);
        if (applies || setting_text(settings, key) == initial) return;
        if (settings.is_given(key))
            settings.refuse(key, fmt::format("{0} = {1} makes no use of it; set {0} = {2}, or "
                                             "remove this",
                                             chooser, setting_text(settings, chooser), choices));
        settings_table().apply(settings, {std::string(key), initial, "design"});
    };
    only_under("fastpath_hash", settings.fastpath == FastPathKind::grouped, "fastpath", "grouped");
    only_under("fastpath_slots", settings.fastpath == FastPathKind::hashed, "fastpath", "hashed");
    only_under("fastpath_shared_groups", has_shared_array(settings), "fastpath",
               "shared or victim");
    for (const char* key : {"lock_hierarchy", "lock_inheritance"})
        only_under(key, settings.fastpath == FastPathKind::lock_free, "fastpath", "lock_free");
    only_under("hot_pins", settings.buffer_lookup == BufferLookup::optimistic, "buffer_lookup",
               "optimistic");
    only_under("lock_table_growth_limit", settings.lock_table == LockTableKind::growing,
               "lock_table", "growing");
}

// For a key that has no meaning under the design that `design_key` names.
void refuse_if_changed(const Settings& settings, std::string_view key, std::string_view design_key,
                       std::string_view reason) {
    if (setting_text(settings, key) == setting_text({}, key)) return;
    settings.refuse(key, fmt::format("{} = {} {}, or remove this", design_key,
                                     setting_text(settings, design_key), reason));
}

void settle_buffer_manager(Settings& settings) {
    const BufferReplacement replacement = settings.buffer_replacement;
    if (replacement == BufferReplacement::evict_lock) {
        if (!settings.is_given("freelist_probes")) settings.freelist_probes = 8;
        if (!settings.is_given("freelist_return"))
            settings.freelist_return = FreelistReturn::random;
    }
    if (replacement != BufferReplacement::placeholder)
        refuse_if_changed(settings, "placeholder_wait", "buffer_replacement",
                          "has no placeholders; choose placeholder");
    if (replacement == BufferReplacement::two_locks || replacement == BufferReplacement::one_lock)
        refuse_if_changed(settings, "evict_locks", "buffer_replacement",
                          "has no evict locks; choose evict_lock or placeholder");

    const PinTracking pins = settings.pin_tracking;
    if (pins == PinTracking::dense || pins == PinTracking::hash_only || pins == PinTracking::none)
        refuse_if_changed(settings, "pin_array_size", "pin_tracking",
                          "has no small array; choose array_hash, lru or spill_all");
    if (pins == PinTracking::none)
        refuse_if_changed(settings, "leak_check", "pin_tracking",
                          "keeps no counts to search; choose another");
}

void check_allocator(const Settings& settings) {
    if (settings.allocator != AllocatorKind::glibc_tuned)
        for (const char* key : {"malloc_top_pad", "malloc_mmap_threshold", "malloc_trim_threshold"})
            refuse_if_changed(settings, key, "allocator", "is not tuned; choose glibc_tuned");
    if (settings.allocator != AllocatorKind::pool)
        refuse_if_changed(settings, "memory_pool_limit", "allocator", "has no pool; choose pool");
    if (settings.allocator != AllocatorKind::jemalloc)
        refuse_if_changed(settings, "jemalloc_library", "allocator",
                          "preloads nothing; choose jemalloc");
    // The dynamic loader prints the name of a library that it cannot load, just as it is.
    if (printable(settings.jemalloc_library) != settings.jemalloc_library)
        settings.refuse("jemalloc_library", "it has a control character; rename the library");
}

void check_backend_limit(const Settings& settings) {
    if (settings.max_backends() <= backend_limit) return;
    const auto [count, key] = std::max<std::pair<std::uint32_t, std::string_view>>({
        {settings.max_connections, "max_connections"},
        {settings.max_worker_processes, "max_worker_processes"},
        {settings.max_wal_senders, "max_wal_senders"},
        settings.release >= 18
            ? std::pair{settings.autovacuum_worker_slots, "autovacuum_worker_slots"}
            : std::pair{settings.autovacuum_max_workers, "autovacuum_max_workers"},
    });
    const std::uint32_t others = settings.max_backends() - count;
    settings.refuse(key,
                    fmt::format("with {} other processes, this passes PostgreSQL's limit of {} "
                                "backends; {}",
                                others, backend_limit,
                                others < backend_limit
                                    ? fmt::format("use at most {}", backend_limit - others)
                                    : "lower the numbers of connections, workers and senders"));
}

}

Settings resolve(const std::vector<Assignment>& assignments) {
    Settings settings;
    for (const Assignment& assignment : assignments) {
        if (!settings_table().get(settings, assignment.key)) refuse_key(assignment);
        settings_table().apply(settings, assignment);
        settings.origins[assignment.key] = assignment.origin;
        if (assignment.key == "workload_file") settings.workload_text = assignment.content;
    }
    apply_design(settings);
    keep_one_of(settings, "time", "transactions", "the length of the run");
    keep_one_of(settings, "work_per_transaction", "single_client_tps", "each transaction's work");
    let_option_replace(settings, "workload", "workload_file");
    size_fast_path(settings);
    check_tuning(settings);
    settle_buffer_manager(settings);
    check_allocator(settings);
    check_backend_limit(settings);
    return settings;
}

std::string workload_name(const Settings& settings) {
    return settings.workload_file.empty() ? setting_text(settings, "workload")
                                          : settings.workload_file;
}

void fit_connections(Settings& settings, std::uint32_t backends) {
    if (backends <= settings.max_connections) return;
    if (settings.is_given("max_connections"))
        settings.refuse("max_connections",
                        fmt::format("the run needs {0} connections; raise it to {0}, remove it, or "
                                    "use fewer clients or a smaller pool_size",
                                    backends));
    const std::uint32_t most = backend_limit - (settings.max_backends() - settings.max_connections);
    if (backends > most)
        throw InputError(
            fmt::format("the run needs {} connections, and max_connections cannot pass "
                        "{}; use fewer clients, or set pool_size",
                        backends, most));
    settings.max_connections = backends;
}

}
