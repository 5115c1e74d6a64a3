#include "target.hpp"

#include "pgcontend/study/spec/spec.hpp"

void pgcontend::fuzz(std::string_view input) {
    const spec::Spec parsed = spec::parse_spec(input, "input");
    const auto check_step = [&](std::size_t step) {
        must_hold("a spec names only its own steps and sessions", [&] {
            return step < parsed.steps.size() &&
                   parsed.steps[step].session < parsed.sessions.size();
        });
    };
    for (const spec::Permutation& permutation : parsed.permutations)
        for (const spec::Turn& turn : permutation) {
            check_step(turn.step);
            for (const spec::Marker& marker : turn.markers)
                check_step(marker.step);
        }
}
