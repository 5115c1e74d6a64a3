#include "paths.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/lock/weak_path.hpp"

#include <fmt/core.h>

namespace pgcontend {

namespace exploring {

namespace {

// When paths are due: after schedules enough to reach one ten times, so a miss is not bad luck.
constexpr std::uint64_t common = 300;
constexpr std::uint64_t occasional = 1000;
constexpr std::uint64_t rare = 3000;

std::string under(const Settings& settings, std::string_view key) {
    return fmt::format(" under {}={}", key, setting_text(settings, key));
}

std::string under(const Settings& settings, const Family& family) {
    const auto variant = chosen_design(family, settings).variant;
    return under(settings, family.key) + (variant != nullptr ? ", with " + variant(settings) : "");
}

}

std::vector<Path> paths_of(const Settings& settings) {
    const std::string replacement = under(settings, families::buffer_replacement);
    std::vector<Path> paths{
        {"deadlocks", &Reach::deadlocks, common},
        {"queues reordered", &Reach::queue_reorders, rare},
        {"NOWAIT refusals", &Reach::refusals, common},
        {"lock timeouts", &Reach::timeouts, occasional},
        {"canceled waits", &Reach::interrupts, occasional},
        {"out of shared memory" + under(settings, "lock_table"), &Reach::full_lock_tables, rare},
        {"waits for rows", &Reach::row_waits, common},
        {"rows that moved", &Reach::moved_rows, occasional},
        {"MultiXacts", &Reach::multixacts, occasional},
        {"ids cleared in a group", &Reach::group_clears, rare},
        {"shared flushes", &Reach::shared_flushes, rare},
        {"evictions" + replacement, &Reach::evictions, common},
        {"no unpinned buffers" + replacement, &Reach::full_pools, occasional},
        {"failed reads" + replacement, &Reach::failed_reads, occasional},
        {"failed writes" + replacement, &Reach::failed_writes, occasional},
    };
    if (chosen_design<FastPathDesign>(settings).make != nullptr) {
        const std::string design = under(settings, families::fastpath);
        paths.push_back({"fast-path overflows" + design, &Reach::fastpath_overflows, common});
        paths.push_back({"fast-path transfers" + design, &Reach::fastpath_transfers, common});
        paths.push_back({"fast-path diversions" + design, &Reach::fastpath_diversions, common});
    }
    for (const Family& family : explored_families)
        for (const RarePath& path : chosen_design(family, settings).paths)
            paths.push_back({std::string(path.name) + under(settings, family),
                             [path](const Reach& met) { return met.times_on(path.name); },
                             path.due});
    if (settings.hot_pins) paths.push_back({"hot pins", &Reach::hot_pins, occasional});
    return paths;
}

}

Verdict judge(const Reach& reach) {
    bool is_enough = reach.schedules >= fewest_schedules_to_pass;
    for (const auto& [name, path] : reach.paths) {
        if (path.is_overdue()) return Verdict::paths_unreached;
        is_enough = is_enough && path.reached > 0;
    }
    return is_enough ? Verdict::passed : Verdict::too_short;
}

}
