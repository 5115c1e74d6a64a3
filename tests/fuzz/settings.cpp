#include "target.hpp"

#include "pgcontend/config/load.hpp"
#include "pgcontend/config/server_parameters.hpp"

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
