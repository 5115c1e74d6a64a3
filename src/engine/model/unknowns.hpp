// What is not known of a machine, for draw_unknowns.
#pragma once

#include "pgcontend/engine/model/machine.hpp"

namespace pgcontend {

// With each uncertain group of keys scaled at random. The seed alone decides by how much.
Machine drawn_machine(Machine machine, std::uint64_t seed);

// A machine with one group of keys raised. Successive seeds take the groups in turn.
struct ProbedMachine {
    static constexpr double factor = 1.5;

    Machine machine;
    std::string_view keys;
};
ProbedMachine probed_machine(Machine machine, std::uint64_t seed);

}
