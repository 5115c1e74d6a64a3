// What the libFuzzer targets share. Each defines fuzz(); scripts/fuzz.sh builds and runs them.
#pragma once

#include "pgcontend/config/input_error.hpp"

#include <stdexcept>
#include <string>
#include <string_view>

namespace pgcontend {

// May throw InputError. Any other exception is a finding.
void fuzz(std::string_view input);

// For what the program itself wrote, where even an InputError is a finding.
template <class Check>
void must_hold(const std::string& claim, Check holds) {
    try {
        if (!holds()) throw std::logic_error("it is false that " + claim);
    } catch (const InputError& error) {
        throw std::logic_error("it is false that " + claim + ": " + error.what());
    }
}

}
