#pragma once

#include "pgcontend/config/csv.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/study/validate.hpp"

namespace pgcontend {

// The settings of one of a curve's rows.
Settings settings_at(const std::string& file, const MeasuredCurve& curve,
                     const MeasuredPoint& point);

// Text that is equal for equal values, to group by.
std::string identity_of(const std::vector<NamedValue>& values);

// Calls `action`, and makes sure that an InputError from it begins with `place`.
template <class Action>
auto blaming(const std::string& place, const Action& action) {
    try {
        return action();
    } catch (const InputError& error) {
        if (std::string_view(error.what()).starts_with(place + ":")) throw;
        throw InputError(place + ": " + error.what());
    }
}

}
