// pgbench's functions and operators.
#pragma once

#include "pgcontend/sql/expression.hpp"

namespace pgcontend::sql {

struct Function {
    struct Call {
        std::span<const Value> arguments; // None is NULL or a string.
        Prng& random;

        std::int64_t integer(std::size_t index) const;
        double real(std::size_t index) const;
        bool has_real() const;
    };

    std::size_t fewest_arguments;
    std::size_t most_arguments;
    Value (*apply)(const Call&);
};

// Null if there is none. Those that may give a value for NULL are the evaluator's own.
const Function* find_function(std::string_view name);

}
