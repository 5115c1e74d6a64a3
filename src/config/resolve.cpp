#include "postgres_parameters.hpp"
#include "presets.hpp"
#include "settings_table.hpp"

#include "pgcontend/config/design.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/server_parameters.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>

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

void set_unless_given(Settings& settings, std::string_view key, std::string_view value) {
    if (!settings.is_given(key))
        settings_table().apply(settings, {std::string(key), std::string(value), "design"});
}

void apply_preset(Settings& settings) {
    const DesignPreset& preset = preset_of(settings);
    settings.release = preset.release;
    for (const auto& [key, value] : preset.defaults)
        set_unless_given(settings, key, value);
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

// `key` tunes only `owners`, and `chooser` names something else. So it must have the value
// `unused`.
void keep_unused(Settings& settings, std::string_view key, std::string_view unused,
                 std::string_view chooser, const std::vector<std::string_view>& owners) {
    set_unless_given(settings, key, unused);
    if (setting_text(settings, key) == unused) return;
    std::string choice = setting_text(settings, chooser);
    if (!settings.is_given(chooser) && choice != setting_text({}, chooser))
        choice += ", the default of " + settings.design + ",";
    settings.refuse(key, fmt::format("{0} = {1} makes no use of it; set {0} = {2}, or remove this",
                                     chooser, choice, alternatives(owners)));
}

void only_under(Settings& settings, std::string_view key, std::string_view chooser,
                std::string_view owner) {
    if (setting_text(settings, chooser) != owner)
        keep_unused(settings, key, setting_text({}, key), chooser, {owner});
}

void apply_design(Settings& settings, const Family& family) {
    const Design& design = chosen_design(family, settings);
    for (const AnyDesignSetting* setting : design_settings(family))
        if (!design.has_setting(setting->key))
            keep_unused(settings, setting->key, to_text(setting->value_of(setting->unused)),
                        family.key, owners_of(family, setting->key));
    for (const AnyDesignSetting* setting : design.settings)
        set_unless_given(settings, setting->key, setting->default_in(settings));
    for (const auto& [key, value] : design.defaults)
        set_unless_given(settings, key, value);
    if (design.check != nullptr) design.check(settings);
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
    apply_preset(settings);
    keep_one_of(settings, "time", "transactions", "the length of the run");
    keep_one_of(settings, "work_per_transaction", "single_client_tps", "each transaction's work");
    keep_one_of(settings, "planned_work", "planned_tps", "the work of planning");
    let_option_replace(settings, "workload", "workload_file");
    for (const Family& family : families::all)
        apply_design(settings, family);
    only_under(settings, "hot_pins", "buffer_lookup", "optimistic");
    only_under(settings, "lock_table_growth_limit", "lock_table", "growing");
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
