#pragma once

#include "pgcontend/study/capture.hpp"

#include <random>

namespace pgcontend::capture {

// Throws InputError if it is not defined.
const std::string& value_of(const Variables& variables, const std::string& name);

// The value of the expression in a pgbench \set. Throws InputError, without a place.
std::string evaluate(std::string_view expression, const Variables& variables,
                     std::mt19937_64& random);

}
