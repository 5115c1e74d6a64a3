// Reads the statements of row_sql.hpp. Each function throws an InputError with no place.
#pragma once

#include "parse_expression.hpp"

namespace pgcontend::spec {

Select read_select(const ParseTree::Node& node);
Insert read_insert(const ParseTree::Node& node);
Update read_update(const ParseTree::Node& node);
Delete read_delete(const ParseTree::Node& node);

CreateIndex read_create_index(const ParseTree::Node& node);
// `statement` is a CREATE TABLE.
RowDefinition read_row_definition(const std::string& statement);

}
