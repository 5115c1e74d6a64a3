#include "values.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/token.hpp"

#include <fmt/core.h>

#include <chrono>
#include <utility>

namespace pgcontend::spec {
namespace {

bool is_number(Type type) {
    return type >= Type::smallint && type <= Type::numeric;
}

Value truth(bool is_true) {
    return {Type::boolean, false, is_true};
}

Value in_range(Type type, std::int64_t number, bool has_overflowed = false) {
    if (has_overflowed || (type == Type::smallint && !std::in_range<std::int16_t>(number)) ||
        (type == Type::integer && !std::in_range<std::int32_t>(number)))
        throw InputError("a number is out of its type's range; use smaller ones");
    return {type, false, number};
}

// Other text could depend on the encoding or the locale, or on how a char(n) is padded.
Value plain(const Value& constant) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
    if (!std::ranges::all_of(constant.text, is_plain) || constant.text.ends_with(' '))
        throw InputError("a string must be printable ASCII, with no space at its end");
    return constant;
}

bool is_date(const std::string& text) {
    const auto fits = [](char c, char form) { return form == '0' ? is_digit(c) : c == form; };
    if (!std::ranges::equal(text, std::string_view("0000-00-00"), fits) || text < "0001")
        return false;
    const auto field = [&](std::size_t start) { return std::stoi(text.substr(start)); };
    return (std::chrono::year(field(0)) / field(5) / field(8)).ok();
}

Value arithmetic(char sign, const Value& a, const Value& b) {
    const Type type = std::max(a.type, b.type);
    const bool divides = sign == '/' || sign == '%';
    require_comparable(a.type, b.type);
    if (!is_number(type) || (divides && type == Type::numeric))
        throw InputError(fmt::format("{} is supported only for integers", sign));
    if (a.is_null || b.is_null) return {type};
    if (divides && b.number == 0) throw InputError("division by zero is not supported");

    std::int64_t result = 0;
    bool overflows = false;
    if (sign == '+') overflows = __builtin_add_overflow(a.number, b.number, &result);
    if (sign == '-') overflows = __builtin_sub_overflow(a.number, b.number, &result);
    if (sign == '*') overflows = __builtin_mul_overflow(a.number, b.number, &result);
    if (divides) overflows = a.number == INT64_MIN && b.number == -1;
    if (divides && !overflows) result = sign == '/' ? a.number / b.number : a.number % b.number;
    return in_range(type, result, overflows);
}

Value comparison(std::string_view sign, const Value& a, const Value& b) {
    require_comparable(a.type, b.type);
    if (a.is_null || b.is_null) return {Type::boolean};
    if (sign == "=" || sign == "<>") return truth(are_equal(a, b) == (sign == "="));
    const std::strong_ordering order = compare(a, b);
    return truth(std::is_eq(order) ? sign.ends_with('=')
                                   : std::is_lt(order) == sign.starts_with('<'));
}

// OR if `decisive` is true, and AND if it is false.
Value connective(bool decisive, const Row& operands) {
    Value result = truth(!decisive);
    for (const Value& operand : operands) {
        require_comparable(operand.type, Type::boolean);
        if (result != truth(decisive) && operand != truth(!decisive))
            result = operand.is_null ? Value{Type::boolean} : operand;
    }
    return result;
}

std::optional<Value> unary(const std::string& name, const Value& a) {
    if (name == "IS_NULL" || name == "IS_NOT_NULL") return truth(a.is_null == (name == "IS_NULL"));
    if (name == "NOT_EXPR") return comparison("=", a, truth(false));
    if (name == "-") return arithmetic('-', {a.type, false, 0}, a);
    if (name == "lower" && a.type == Type::text)
        return Value{a.type, a.is_null, 0, lower_case(a.text)};
    if (name == "current_setting" && a.text == "default_transaction_isolation")
        return Value{Type::text, false, 0, "read committed"};
    return std::nullopt;
}

// The names in capitals are those of PostgreSQL's parser.
std::optional<Value> operate(const std::string& name, const Row& operands) {
    if (operands.empty()) return std::nullopt;
    const Value& first = operands.front();
    if (operands.size() == 1) return unary(name, first);
    if (name == "AND_EXPR" || name == "OR_EXPR") return connective(name == "OR_EXPR", operands);
    if (name == "AEXPR_IN") {
        Row tests;
        for (const Value& item : std::span(operands).subspan(1))
            tests.push_back(comparison("=", first, item));
        return connective(true, tests);
    }
    if (name == "AEXPR_BETWEEN")
        return connective(false, {comparison(">=", first, operands[1]),
                                  comparison("<=", first, operands.back())});
    if (operands.size() > 2) return std::nullopt;
    if (sql::is_among(name, {"+", "-", "*", "/", "%"}))
        return arithmetic(name[0], first, operands[1]);
    if (sql::is_among(name, {"=", "<>", "<", "<=", ">", ">="}))
        return comparison(name, first, operands[1]);
    return std::nullopt;
}

}

std::size_t place_of(Columns columns, const std::string& name) {
    const auto column = std::ranges::find(columns, name, &Column::name);
    if (column == columns.end())
        throw InputError(fmt::format("there is no column {} here", in_quotes(name)));
    return static_cast<std::size_t>(column - columns.begin());
}

Row null_row(Columns columns) {
    Row row;
    for (const Column& column : columns)
        row.push_back({column.type});
    return row;
}

Value evaluate(const Expression& expression, Columns columns, const Row& row) {
    switch (expression.kind) {
    case Expression::Kind::constant:
        return plain(expression.constant);
    case Expression::Kind::default_value:
        throw InputError("DEFAULT can only be the whole of a column's new value");
    case Expression::Kind::column:
        if (const Value& value = row[place_of(columns, expression.name)]; value.type != Type::time)
            return value;
        throw InputError("a date or a timestamp can be assigned, but not read");
    case Expression::Kind::operation:
        break;
    }
    Row operands;
    for (const Expression& argument : expression.arguments)
        operands.push_back(evaluate(argument, columns, row));
    if (std::optional<Value> result = operate(expression.name, operands)) return *result;
    throw InputError(fmt::format("this use of {} is not supported; docs/spec.md lists what is",
                                 in_quotes(expression.name)));
}

bool satisfies(const std::vector<Expression>& conditions, Columns columns, const Row& row) {
    Row results;
    for (const Expression& condition : conditions)
        results.push_back(evaluate(condition, columns, row));
    return connective(false, results) == truth(true);
}

bool mentions(const Expression& expression, const std::string& column) {
    return (expression.kind == Expression::Kind::column && expression.name == column) ||
           std::ranges::any_of(expression.arguments,
                               [&](const Expression& part) { return mentions(part, column); });
}

Value assigned(Value value, const Column& column) {
    if (column.type != Type::time)
        require_comparable(value.type, column.type);
    else if (value.type != Type::unknown && !is_date(value.text))
        throw InputError("give a date or a timestamp as 'YYYY-MM-DD'");
    if (value.is_null) return {column.type};
    if (is_number(column.type)) return in_range(column.type, value.number);
    if (value.text.size() < column.min_length || value.text.size() > column.max_length)
        throw InputError(fmt::format("{} must fit the column {}, and fill it if it is a char(n)",
                                     in_quotes(value.text), in_quotes(column.name)));
    value.type = column.type;
    return value;
}

void require_comparable(Type a, Type b) {
    if (a == Type::unknown || b == Type::unknown || (is_number(a) && is_number(b))) return;
    if (a != b || a == Type::time)
        throw InputError("the types do not match; no number, string or boolean becomes another");
}

bool are_equal(const Value& a, const Value& b) {
    return !a.is_null && !b.is_null && a.number == b.number && a.text == b.text;
}

std::strong_ordering compare(const Value& a, const Value& b) {
    if (a.is_null || b.is_null) return a.is_null <=> b.is_null;
    if (a.text != b.text)
        throw InputError("the order of strings depends on the collation; order by a number");
    return a.number <=> b.number;
}

std::string text_of(const Value& value) {
    if (value.is_null) return {};
    if (value.type == Type::boolean) return value.number != 0 ? "t" : "f";
    return is_number(value.type) ? std::to_string(value.number) : value.text;
}

}
