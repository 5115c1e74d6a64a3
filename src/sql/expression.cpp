#include "pgcontend/sql/expression.hpp"

#include "functions.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

namespace pgcontend::sql {
namespace {

constexpr int max_depth = 200;
constexpr int max_operations = 2000;

// Takes a number from the front of `text`.
std::optional<Value> take_number(std::string_view& text) {
    const char* const last = text.data() + text.size();
    std::int64_t whole = 0;
    double real = 0;
    const auto as_whole = std::from_chars(text.data(), last, whole);
    const auto as_real = std::from_chars(text.data(), last, real);
    if (as_real.ec != std::errc{}) return std::nullopt;
    text = {as_real.ptr, last};
    return as_whole.ec == std::errc{} && as_whole.ptr == as_real.ptr ? Value(whole) : real;
}

Value typed(const std::string& name, const Value& value) {
    const auto* const text = std::get_if<std::string>(&value);
    if (text == nullptr) return value;
    const std::string word = lower_case(trimmed(*text));
    const auto abbreviates = [&](std::string_view whole) {
        return !word.empty() && whole.starts_with(word);
    };
    if (word == "null") return {};
    if (abbreviates("true") || abbreviates("yes") || word == "on") return true;
    if (abbreviates("false") || abbreviates("no") || word == "off" || word == "of") return false;
    std::string_view rest = std::string_view(word).substr(word.starts_with('+') ? 1 : 0);
    if (const auto number = take_number(rest); number && rest.empty()) return *number;
    throw InputError(fmt::format("variable {} is no number, Boolean or NULL", in_quotes(name)));
}

bool is_null(const Value& value) {
    return std::holds_alternative<std::monostate>(value);
}

// How tightly an operator holds its operands.
enum Precedence : std::uint8_t { none, ors, ands, nots, tests, orders, masks, sums, products };

// An operator stands before those that it begins with.
constexpr std::pair<std::string_view, Precedence> operators[] = {
    {"or", ors},     {"and", ands},   {"is", tests},  {"isnull", tests}, {"notnull", tests},
    {"<<", masks},   {">>", masks},   {"<=", orders}, {">=", orders},    {"<>", orders},
    {"!=", orders},  {"<", orders},   {">", orders},  {"=", orders},     {"|", masks},
    {"#", masks},    {"&", masks},    {"+", sums},    {"-", sums},       {"*", products},
    {"/", products}, {"%", products},
};

class ExpressionParser {
public:
    explicit ExpressionParser(std::string_view text) : rest_(text) {}

    Expression whole() {
        Expression expression = above(none);
        if (!trimmed(rest_).empty()) refuse("an operator");
        return expression;
    }

private:
    [[noreturn]] void refuse(std::string_view wanted) const {
        throw InputError(fmt::format("the expression needs {} {}", wanted,
                                     trimmed(rest_).empty()
                                         ? "at its end"
                                         : "before " + in_quotes(trimmed(rest_).substr(0, 1))));
    }

    // Takes a whole word in any case, or a symbol.
    bool take(std::string_view wanted) {
        rest_ = trimmed(rest_);
        const bool is_next = is_word_character(wanted[0])
                                 ? lower_case(variable_name(rest_)) == wanted
                                 : rest_.starts_with(wanted);
        if (is_next) rest_.remove_prefix(wanted.size());
        return is_next;
    }

    void expect(std::string_view wanted) {
        if (!take(wanted)) refuse(in_quotes(wanted));
    }

    std::string take_name() {
        std::string name(variable_name(rest_));
        if (name.empty()) refuse("a number, a :variable or a function");
        rest_.remove_prefix(name.size());
        return name;
    }

    template <class... Arguments>
    Expression call(std::string_view name, Arguments... arguments) {
        if (++operations_ > max_operations)
            throw InputError(
                fmt::format("an expression may have {} operations at most", max_operations));
        Expression result{.kind = Expression::Kind::call, .name = std::string(name)};
        (result.arguments.push_back(std::move(arguments)), ...);
        return result;
    }

    // Reads on for as long as the operators hold more tightly than `floor`.
    Expression above(Precedence floor) {
        if (++depth_ > max_depth)
            throw InputError(fmt::format("an expression may nest {} deep at most", max_depth));
        Expression left = operand();
        for (;;) {
            const std::string_view before = rest_;
            const auto* const next =
                std::ranges::find_if(operators, [&](const auto& each) { return take(each.first); });
            if (next == std::end(operators) || next->second <= floor) {
                rest_ = before;
                --depth_;
                return left;
            }
            left = next->second == tests ? test(next->first, std::move(left))
                                         : call(next->first, std::move(left), above(next->second));
        }
    }

    Expression test(std::string_view word, Expression tested) {
        const bool is_negated = word == "is" ? take("not") : word == "notnull";
        const auto wanted = word == "is" ? named_constant() : Value{};
        if (!wanted) refuse("NULL, TRUE or FALSE");
        Expression result = call("is", std::move(tested), Expression{.constant = *wanted});
        if (is_negated) return call("not", std::move(result));
        return result;
    }

    std::optional<Value> named_constant() {
        if (take("null")) return Value{};
        if (take("true")) return true;
        if (take("false")) return false;
        return std::nullopt;
    }

    Expression operand() {
        if (take("-9223372036854775808")) return {.constant = INT64_MIN};
        if (take("-")) return call("-", Expression{.constant = std::int64_t{0}}, above(products));
        if (take("+")) return above(products);
        if (take("~")) return call("~", above(masks));
        if (take("not")) return call("not", above(nots));
        if (take(":")) return {.kind = Expression::Kind::variable, .name = take_name()};
        if (take("case")) return choice();
        if (take("(")) {
            Expression inner = above(none);
            expect(")");
            return inner;
        }
        const auto constant = variable_name(rest_).empty() ? take_number(rest_) : named_constant();
        return constant ? Expression{.constant = *constant} : function();
    }

    // The arguments are each condition with its result, and then the result for none.
    Expression choice() {
        Expression result = call("case");
        expect("when");
        do {
            result.arguments.push_back(above(none));
            expect("then");
            result.arguments.push_back(above(none));
        } while (take("when"));
        result.arguments.push_back(take("else") ? above(none) : Expression{});
        expect("end");
        return result;
    }

    Expression function() {
        Expression result = call(lower_case(take_name()));
        expect("(");
        if (!take(")")) {
            do
                result.arguments.push_back(above(none));
            while (take(","));
            expect(")");
        }
        const Function* const known = find_function(result.name);
        const std::size_t given = result.arguments.size();
        if (known && (result.name.starts_with("hash") || result.name == "permute") &&
            given + 1 == known->fewest_arguments)
            result.arguments.push_back(
                {.kind = Expression::Kind::variable, .name = "default_seed"});
        else if (!known || given < known->fewest_arguments || given > known->most_arguments)
            throw InputError(fmt::format("pgbench has no function {} of {}", in_quotes(result.name),
                                         counted(given, "argument", "arguments")));
        return result;
    }

    std::string_view rest_;
    int depth_ = 0;
    int operations_ = 0;
};

}

std::string text_of(const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
    if (const auto* real = std::get_if<double>(&value)) {
        if (std::isinf(*real)) return *real > 0 ? "Infinity" : "-Infinity";
        return std::isnan(*real) ? "NaN" : fmt::format("{:.15g}", *real);
    }
    return is_null(value) ? "NULL" : is_true(value) ? "true" : "false";
}

bool is_true(const Value& value) {
    return !is_null(value) && value != Value(false) && value != Value(std::int64_t{0}) &&
           value != Value(0.0);
}

const Value& value_of(const Variables& variables, const std::string& name) {
    const auto found = variables.find(name);
    if (found == variables.end())
        throw InputError(
            fmt::format("variable {} has no value; give it one with \\set or -D", in_quotes(name)));
    return found->second;
}

// Bytes above ASCII count as letters, as in pgbench.
std::string_view variable_name(std::string_view text) {
    if (text.empty() || is_digit(text[0])) return {};
    return {text.begin(), std::ranges::find_if(text, [](char c) {
                return !is_word_character(c) && static_cast<unsigned char>(c) < 0x80;
            })};
}

Expression Expression::parse(std::string_view text) {
    return ExpressionParser(text).whole();
}

Value Expression::evaluate(const Variables& variables, Prng& random) const {
    if (kind == Kind::constant) return constant;
    if (kind == Kind::variable) return typed(name, value_of(variables, name));

    const auto argument = [&](std::size_t at) { return arguments[at].evaluate(variables, random); };
    if (name == "is") return argument(0) == argument(1);
    if (name == "case") {
        std::size_t at = 0;
        while (at + 1 < arguments.size() && !is_true(argument(at)))
            at += 2;
        return argument(std::min(at + 1, arguments.size() - 1));
    }
    // Unlike SQL, pgbench stops at a NULL, though the other side might have decided.
    if (name == "and" || name == "or") {
        Value value = argument(0);
        if (!is_null(value) && is_true(value) == (name == "and")) value = argument(1);
        return is_null(value) ? value : is_true(value);
    }

    std::vector<Value> values;
    for (std::size_t at = 0; at < arguments.size(); ++at)
        values.push_back(argument(at));
    if (std::ranges::any_of(values, is_null)) return {};
    return find_function(name)->apply({values, random});
}

bool Expression::uses(const std::string& variable) const {
    return (kind == Kind::variable && name == variable) ||
           std::ranges::any_of(arguments,
                               [&](const Expression& each) { return each.uses(variable); });
}

}
