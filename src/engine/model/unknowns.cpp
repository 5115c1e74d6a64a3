#include "unknowns.hpp"

#include "pgcontend/platform/random.hpp"

#include <array>
#include <cmath>

namespace pgcontend {
namespace {

struct UncertainKeys {
    std::string_view name;
    double doubt; // The truth may be this many times more or less. A judgement, from the fits.
    void (*scale)(Machine&, double);
};

constexpr auto uncertain_keys = std::to_array<UncertainKeys>({
    {"*_transfer_ns", 1.4,
     [](Machine& machine, double factor) {
         for (double* ns :
              {&machine.cluster_transfer_ns, &machine.die_transfer_ns, &machine.socket_transfer_ns})
             *ns *= factor;
     }},
    {"line_busy_share", 1.5,
     [](Machine& machine, double factor) { machine.line_busy_share *= factor; }},
    {"wake_*", 2, [](Machine& machine, double factor) { machine.guest_slowdown *= factor; }},
    {"lost_race_share", 2,
     [](Machine& machine, double factor) { machine.lost_race_share *= factor; }},
    {"manager_slowdown", 1.3,
     [](Machine& machine, double factor) { machine.manager_slowdown *= factor; }},
});

}

Machine drawn_machine(Machine machine, std::uint64_t seed) {
    Random random(seed, UINT64_MAX - 2);
    for (const UncertainKeys& keys : uncertain_keys)
        keys.scale(machine, std::pow(keys.doubt, 2 * random.fraction() - 1));
    return machine;
}

ProbedMachine probed_machine(Machine machine, std::uint64_t seed) {
    const UncertainKeys& keys = uncertain_keys[seed % uncertain_keys.size()];
    keys.scale(machine, ProbedMachine::factor);
    return {machine, keys.name};
}

}
