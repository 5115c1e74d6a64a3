// The texts of pg_stat_statements, in which $1, $2 and so on stand for parameters and for constants
// alike. SQL does not take a parameter everywhere that it takes a constant. These use only the
// scanner, so they serve every release.
#pragma once

#include "pgcontend/sql/pgbench.hpp"

namespace pgcontend::sql {

struct Normalized {
    Command command; // Its placeholders are called 1, 2 and so on.
    bool is_one_statement = true;
    bool has_squashed_list = false; // From 18 on, one parameter stands for a whole list.
};

// Respells `interval $1`, `date $1`, `extract($1 FROM ...)` and their kin so that they parse, and
// drops a PREPARE in front. Throws an InputError that begins with `place`.
Normalized read_normalized(std::string_view query, const std::string& place);

// GROUP BY and DISTINCT compare whole expressions, but each copy of a constant got its own number,
// or none. This gives the copies one value again, and leaves WHERE and FROM alone.
std::string with_matching_constants(std::string_view query);

// With a cast on each parameter that has a type here, by its spelling: {"$2", "integer"}.
std::string with_casts(std::string_view query, const std::map<std::string, std::string>& types);

}
