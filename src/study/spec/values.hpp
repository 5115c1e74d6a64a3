// Expressions and their types. Whether the server reports an overflow or a division by zero can
// depend on its plan, so these refuse all that would fail there, with an InputError.
#pragma once

#include "pgcontend/study/spec/row_sql.hpp"

#include <compare>
#include <span>

namespace pgcontend::spec {

using Row = std::vector<Value>;
using Columns = std::span<const Column>;

std::size_t place_of(Columns columns, const std::string& name);
// Evaluating an expression on this checks its names, types and constants, as planning does.
Row null_row(Columns columns);

// Evaluates every operand, needed or not, so as to meet any error that a plan could.
Value evaluate(const Expression& expression, Columns columns = {}, const Row& row = {});
bool satisfies(const std::vector<Expression>& conditions, Columns columns, const Row& row);
bool mentions(const Expression& expression, const std::string& column);

// `value` as the column stores it.
Value assigned(Value value, const Column& column);
void require_comparable(Type a, Type b);
// False if either is NULL.
bool are_equal(const Value& a, const Value& b);
// NULL comes last. Refuses strings that differ, since their order is the collation's.
std::strong_ordering compare(const Value& a, const Value& b);

std::string text_of(const Value& value);

}
