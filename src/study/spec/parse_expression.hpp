// The pieces that several kinds of statement have. Each throws an InputError with no place.
#pragma once

#include "parse_tree.hpp"
#include "pgcontend/study/spec/sql.hpp"

namespace pgcontend::spec {

// The last part of a name that may have a schema before it.
std::string last_name(const std::vector<ParseTree::Node>& parts);
[[noreturn]] void refuse_schema();
LockTables::Target read_range_var(const ParseTree::Node& node);

Value read_literal(const ParseTree::Node& node);
// A column may have `table` before it.
Expression read_expression(const ParseTree::Node& node, const std::string& table);

// Nothing unless `expression` is a call of an advisory lock function.
std::optional<AdvisoryCall> as_advisory_call(const Expression& expression);

}
