#include "pgcontend/config/no_effect.hpp"

#include "pgcontend/config/design.hpp"
#include "pgcontend/config/load.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace pgcontend {
namespace {

using Keys = std::vector<std::string_view>;

// What shapes one built-in workload or another.
const Keys shaping_keys{"partitions", "dimensions",     "indexes", "tables", "scale",
                        "keys",       "cursors",        "nesting", "loops",  "index_filtering",
                        "protocol",   "plan_cache_mode"};

Keys keys_that_shape(WorkloadKind workload) {
    switch (workload) {
    case WorkloadKind::select:
        return {"partitions", "scale", "keys", "protocol", "plan_cache_mode"};
    case WorkloadKind::join:
        return {"partitions", "scale", "index_filtering", "protocol", "plan_cache_mode"};
    case WorkloadKind::star:
        return {"dimensions", "scale", "protocol", "plan_cache_mode"};
    case WorkloadKind::index:
        return {"indexes", "scale", "index_filtering", "protocol", "plan_cache_mode"};
    case WorkloadKind::count:
        return {"partitions", "protocol"};
    case WorkloadKind::dump:
        return {"tables"};
    case WorkloadKind::drop:
        return {"tables", "indexes"};
    case WorkloadKind::cursors:
        return {"cursors", "scale", "index_filtering", "protocol"};
    case WorkloadKind::tpcb:
    case WorkloadKind::simple_update:
        return {"partitions", "scale", "protocol", "plan_cache_mode"};
    case WorkloadKind::nested:
        break;
    }
    return {"nesting", "loops", "scale", "protocol"};
}

// What `capture` records of a server beside the workload file, whether or not a run needs it.
const Keys captured_keys{"protocol", "plan_cache_mode", "max_files_per_process",
                         "autovacuum_max_workers", "autovacuum_worker_slots"};

class Findings {
public:
    explicit Findings(const Settings& settings) : settings_(settings) {}

    void add(const Keys& unused, std::string_view where, std::string_view remedy = "") {
        Keys given;
        for (const std::string_view key : unused)
            if (asks_for_something(key) && std::ranges::count(named_, key) == 0)
                given.push_back(key);
        if (given.empty()) return;
        named_.insert(named_.end(), given.begin(), given.end());
        lines.push_back(fmt::format("without effect {}: {}{}{}", where, fmt::join(given, ", "),
                                    remedy.empty() ? "" : "; ", remedy));
    }

    std::vector<std::string> lines;

private:
    std::string_view source_of(std::string_view key) const {
        const std::string_view origin = settings_.origins.find(key)->second;
        return origin.substr(0, origin.rfind(':'));
    }

    bool was_captured(std::string_view key) const {
        return !settings_.workload_file.empty() && std::ranges::count(captured_keys, key) != 0 &&
               !source_of(key).starts_with("--") && source_of(key) == source_of("workload_file");
    }

    bool asks_for_something(std::string_view key) const {
        const std::string value = setting_text(settings_, key);
        return settings_.is_given(key) && value != "0" && value != "off" && !was_captured(key);
    }

    const Settings& settings_;
    Keys named_;
};

void check_workload(const Settings& settings, Findings& findings) {
    if (!settings.workload_file.empty()) {
        findings.add({"protocol", "plan_cache_mode"}, "on a workload file's steps",
                     "capture the workload under that setting");
        Keys built_in = shaping_keys;
        built_in.insert(built_in.end(), {"workload", "first_oid", "ddl_hold", "ddl_mode"});
        findings.add(built_in, "on a workload file");
        return;
    }
    Keys others = shaping_keys;
    for (const std::string_view own : keys_that_shape(settings.workload))
        std::erase(others, own);
    findings.add(others, "under workload = " + setting_text(settings, "workload"));
    if (settings.protocol == Protocol::simple)
        findings.add({"plan_cache_mode"}, "under protocol = simple");
    if (settings.ddl_share == 0) findings.add({"ddl_hold", "ddl_mode"}, "under ddl_share = 0");
}

Keys keys_that_rehearsals_ignore() {
    Keys keys{"warmup", "placements", "draw_unknowns", "profile", "cold_run", "allocator"};
    for (const AnyDesignSetting* setting : design_settings(families::allocator))
        keys.push_back(setting->key);
    keys.insert(keys.end(), {"max_files_per_process", "huge_pages", "numa"});
    return keys;
}

}

std::vector<std::string> settings_without_effect(const Settings& settings, RunKind kind) {
    Findings findings(settings);
    check_workload(settings, findings);
    findings.add({settings.release >= 18 ? "autovacuum_max_workers" : "autovacuum_worker_slots"},
                 "under design = " + setting_text(settings, "design"));
    switch (kind) {
    case RunKind::native:
        findings.add({"placements", "draw_unknowns", "cold_run", "planned_tps", "planned_work"},
                     "on a native run");
        break;
    case RunKind::modelled: // Its results have notes on what the model cannot say.
        break;
    case RunKind::rehearsal:
        findings.add(keys_that_rehearsals_ignore(), "on a rehearsal");
        break;
    }
    return std::move(findings.lines);
}

}
