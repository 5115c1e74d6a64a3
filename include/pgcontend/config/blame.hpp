#pragma once

#include "pgcontend/config/input_error.hpp"

#include <string>
#include <string_view>

namespace pgcontend {

// Calls `action`, and makes sure that an InputError from it begins with `place`: a line of a file,
// a key or an option.
template <class Action>
auto blaming(std::string_view place, const Action& action) {
    try {
        return action();
    } catch (const InputError& error) {
        const std::string prefix = std::string(place) + ':';
        if (std::string_view(error.what()).starts_with(prefix)) throw;
        throw InputError(prefix + ' ' + error.what());
    }
}

}
