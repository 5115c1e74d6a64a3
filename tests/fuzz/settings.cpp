#include "target.hpp"

#include "pgcontend/config/design.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/server_parameters.hpp"

// The real designs would bring the whole kernel. These stand for the ones that presets name.
namespace pgcontend {
namespace {

struct StandIn : Declaration {
    StandIn(const Family& its_family, std::string_view name,
            const std::vector<const AnyDesignSetting*>& settings = {})
        : Declaration(its_family, {.name = name, .help = "", .settings = settings}) {}
};

const DesignSetting groups{types::integer(1, 1024),
                           {"fastpath_groups", "4", "",
                            [](const Settings& settings) -> std::int64_t {
                                return settings.max_locks_per_transaction / 16;
                            },
                            "1"}};
const DesignSetting hash{types::word({"pg18", "prototype"}), {"fastpath_hash", "pg18", ""}};
const DesignSetting hierarchy{types::boolean(), {"lock_hierarchy", "off", ""}};
const DesignSetting inheritance{types::boolean(), {"lock_inheritance", "off", ""}};
const DesignSetting top_pad{types::size(1024, 0, 1 << 20), {"malloc_top_pad", "64MB", ""}};

const StandIn designs[] = {
    {families::fastpath, "linear"},
    {families::fastpath, "grouped", {&groups, &hash}},
    {families::fastpath, "lock_free", {&hierarchy, &inheritance}},
    {families::buffer_replacement, "two_locks"},
    {families::buffer_replacement, "one_lock"},
    {families::lwlock, "postgres"},
    {families::clock_sweep, "one_hand"},
    {families::buffer_state, "pg18"},
    {families::buffer_state, "pg19"},
    {families::pin_tracking, "array_hash"},
    {families::allocator, "glibc", {&top_pad}},
};

}
}

void pgcontend::fuzz(std::string_view input) {
    const bool as_option = input.starts_with("--set ");
    std::vector<Assignment> assignments = as_option
                                              ? std::vector{parse_assignment(input.substr(6))}
                                              : parse_conf(split_lines(input, "input"), "input");
    if (remove_unsimulated(assignments))
        for (Assignment& line : assignments)
            line.value = as_postgres_reads(line);
    const Settings settings = resolve(assignments);
    // pgcontend-stat relies on this to rebuild a run's settings.
    must_hold("settings resolve again to themselves", [&] {
        const std::vector<Assignment> given = assignments_of(settings);
        return assignments_of(resolve(given)) == given;
    });
}
