#include "curve_options.hpp"

#include <fmt/core.h>

namespace pgcontend {

void add_curve_options(CommandLine& line) {
    line.add_value("filter", "COLUMN=VALUE[,VALUE]", "score only such rows; repeatable");
    line.add_value("sample", "N", "score N points, from all machines, workloads and classes");
    line.add_value("seed", "N", "the sample's seed (default: 1)");
    line.add_value("set", "KEY=VALUE",
                   "a setting for every curve; repeatable (default: placements=1)");
    line.add_value("machine-set", "KEY=VALUE", "a change to every machine; repeatable");
}

ValidationOptions curve_options_of(const CommandLine& line) {
    ValidationOptions options{
        .filters = line.values("filter"),
        .sample = static_cast<std::size_t>(line.integer("sample", 1, INT64_MAX).value_or(0)),
        .seed = static_cast<std::uint64_t>(line.integer("seed", 0, INT64_MAX).value_or(1)),
        .machine_changes = line.values("machine-set"),
        .what_if = false,
    };
    for (const std::string& setting : line.values("set"))
        options.settings.push_back(parse_assignment(setting));
    return options;
}

Validation read_measured_curves(const std::string& path, const ValidationOptions& options) {
    Validation validation = plan_validation(path, options);
    for (const std::string& warning : validation.warnings)
        warn(warning);
    return validation;
}

// A line every few seconds, and one at the end of each stage.
ValidationProgress progress_lines() {
    using Clock = std::chrono::steady_clock;
    return [start = Clock::now(), last = Clock::now()](std::string_view what, std::size_t done,
                                                       std::size_t total) mutable {
        if (done < total && Clock::now() - last < std::chrono::seconds(5)) return;
        last = Clock::now();
        inform(fmt::format("{} of {} {}, {:.0f} s", done, total, what, to_seconds(last - start)));
    };
}

}
