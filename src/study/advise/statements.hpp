// The SQL that advice prints. Each string can be run as it stands, and blocks nobody for long.
#pragma once

#include "pgcontend/catalog/catalog.hpp"
#include "pgcontend/config/named_value.hpp"

#include <optional>

namespace pgcontend::advising {

struct Reversible {
    std::vector<std::string> statements;
    std::vector<std::string> undo;
};

std::string alter_system(const NamedValue& setting);

// A managed service forbids ALTER SYSTEM, so each becomes a step that changes a parameter.
void use_parameters(std::vector<std::string>& statements, std::vector<std::string>& undo,
                    std::vector<std::string>& steps);

// Nothing unless the server itself has said that the index is never scanned and needed by no
// constraint, and the catalog has all that is needed to build it again.
std::optional<Reversible> drop_index(const Catalog& catalog, const Relation& index);

// Lists the indexes that are never scanned and needed by no constraint.
extern const char* const unused_indexes_query;

}
