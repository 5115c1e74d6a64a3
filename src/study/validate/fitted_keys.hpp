// The keys of a machine that a fit may move.
#pragma once

#include "pgcontend/engine/model/machine.hpp"
#include "pgcontend/stats/result.hpp"

#include <span>
#include <variant>

namespace pgcontend {

struct FittedKey {
    enum class Scope : std::uint8_t { machine, shared };

    const char* name;
    std::variant<double Machine::*, Duration Machine::*, std::uint64_t Machine::*> field;
    double low; // What is physically possible, with times in nanoseconds.
    double high;
    Scope scope;
    // Whether the key could change that run, which spares most of the simulations.
    bool (*matters)(const Result&, const Machine&);

    double of(const Machine& source) const;
    void set(Machine& target, double value) const;
};

std::span<const FittedKey> fitted_keys();

}
