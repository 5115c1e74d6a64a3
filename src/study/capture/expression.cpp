#include "expression.hpp"

#include "../sql_text.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

namespace pgcontend::capture {
namespace {

constexpr int max_depth = 200;

struct Number {
    bool is_real = false;
    std::int64_t whole = 0;
    double real = 0; // Set for integers too.

    static Number of(std::int64_t value) { return {false, value, static_cast<double>(value)}; }
    static Number of(double value) {
        if (!std::isfinite(value)) throw InputError("the result is not a finite number");
        return {true, 0, value};
    }
    std::int64_t integer() const {
        if (!is_real) return whole;
        if (std::abs(real) >= 0x1p63) throw InputError("a number is too large for an integer");
        return std::llrint(real);
    }
};

// Takes a number from the front of `text`.
std::optional<Number> take_number(std::string_view& text) {
    const char* const last = text.data() + text.size();
    std::int64_t whole = 0;
    double real = 0;
    const auto as_whole = std::from_chars(text.data(), last, whole);
    const auto as_real = std::from_chars(text.data(), last, real);
    if (as_real.ec != std::errc{}) return std::nullopt;
    text = {as_real.ptr, last};
    return as_whole.ec == std::errc{} && as_whole.ptr == as_real.ptr ? Number::of(whole)
                                                                     : Number::of(real);
}

Number apply(char operation, Number a, Number b) {
    if ((operation == '/' || operation == '%') && b.real == 0) throw InputError("division by zero");
    if (operation != '%' && (a.is_real || b.is_real))
        return Number::of(operation == '+'   ? a.real + b.real
                          : operation == '-' ? a.real - b.real
                          : operation == '*' ? a.real * b.real
                                             : a.real / b.real);
    const std::int64_t x = a.integer(), y = b.integer();
    std::int64_t result = 0;
    bool overflow = false;
    if (operation == '+')
        overflow = __builtin_add_overflow(x, y, &result);
    else if (operation == '-')
        overflow = __builtin_sub_overflow(x, y, &result);
    else if (operation == '*' || (operation == '/' && y == -1))
        overflow = __builtin_mul_overflow(x, y, &result);
    else if (y == 0)
        throw InputError("division by zero");
    else if (y != -1)
        result = operation == '/' ? x / y : x % y;
    if (overflow) throw InputError("an integer is out of range");
    return Number::of(result);
}

class Evaluator {
public:
    Evaluator(std::string_view text, const Variables& variables, std::mt19937_64& random)
        : rest_(text), variables_(variables), random_(random) {}

    Number whole_expression() {
        const Number value = sum();
        if (!trimmed(rest_).empty()) refuse();
        return value;
    }

private:
    [[noreturn]] static void refuse() {
        throw InputError("cannot read this expression; use numbers, :variables, + - * / %, "
                         "parentheses and functions");
    }

    // Takes the next character if it is one of these; otherwise gives zero.
    char take(std::string_view characters) {
        rest_ = trimmed(rest_);
        if (rest_.empty() || characters.find(rest_[0]) == characters.npos) return 0;
        const char taken = rest_[0];
        rest_.remove_prefix(1);
        return taken;
    }

    std::string take_name() {
        std::string name(sql_text::leading_name(rest_));
        rest_.remove_prefix(name.size());
        return name;
    }

    Number sum() {
        Number value = product();
        while (const char operation = take("+-"))
            value = apply(operation, value, product());
        return value;
    }

    Number product() {
        Number value = nested();
        while (const char operation = take("*/%"))
            value = apply(operation, value, nested());
        return value;
    }

    Number nested() {
        if (++depth_ > max_depth)
            throw InputError(fmt::format("an expression may nest {} deep at most", max_depth));
        const Number value = operand();
        --depth_;
        return value;
    }

    Number operand() {
        if (const char sign = take("+-")) return apply(sign, Number{}, nested());
        if (take("(")) {
            const Number value = sum();
            if (!take(")")) refuse();
            return value;
        }
        if (take(":")) {
            const std::string name = take_name();
            std::string_view text = trimmed(value_of(variables_, name));
            const auto value = take_number(text);
            if (!value || !text.empty())
                throw InputError(fmt::format("variable {} is not a number", in_quotes(name)));
            return *value;
        }
        if (const auto value = take_number(rest_)) return *value;

        const std::string name = lower_case(take_name());
        if (name.empty() || !take("(")) refuse();
        std::vector<Number> arguments;
        if (!take(")")) {
            do
                arguments.push_back(sum());
            while (take(","));
            if (!take(")")) refuse();
        }
        return call(name, arguments);
    }

    Number call(const std::string& name, const std::vector<Number>& a) {
        const auto is = [&](std::string_view function, std::size_t arguments) {
            return name == function && a.size() == arguments;
        };
        if (is("random", 2) || is("random_gaussian", 3) || is("random_exponential", 3) ||
            is("random_zipfian", 3))
            return Number::of(draw(name, a[0].integer(), a[1].integer(), a.back().real));
        if (is("abs", 1)) return a[0].real < 0 ? apply('-', Number{}, a[0]) : a[0];
        if (is("int", 1)) return Number::of(a[0].integer());
        if (is("double", 1)) return Number::of(a[0].real);
        if (is("sqrt", 1)) return Number::of(std::sqrt(a[0].real));
        if (is("ln", 1)) return Number::of(std::log(a[0].real));
        if (is("exp", 1)) return Number::of(std::exp(a[0].real));
        if (is("pi", 0)) return Number::of(std::numbers::pi);
        if (is("mod", 2)) return apply('%', a[0], a[1]);
        if (is("pow", 2) || is("power", 2)) return Number::of(std::pow(a[0].real, a[1].real));
        if (name == "least" && !a.empty()) return std::ranges::min(a, {}, &Number::real);
        if (name == "greatest" && !a.empty()) return std::ranges::max(a, {}, &Number::real);
        throw InputError(fmt::format("capture has no function {} of {} arguments; docs/capture.md "
                                     "lists those that it has",
                                     in_quotes(name), a.size()));
    }

    std::int64_t draw(std::string_view name, std::int64_t low, std::int64_t high, double shape) {
        if (high < low) throw InputError("the range of a random function is empty");
        if (name == "random") return std::uniform_int_distribution(low, high)(random_);

        const Number span = apply('-', Number::of(high), Number::of(low));
        const double size = span.real + 1;
        const auto at = [&](double offset) {
            return offset >= span.real ? high : low + static_cast<std::int64_t>(offset);
        };
        std::uniform_real_distribution<double> unit;
        if (name == "random_exponential") {
            if (shape <= 0) throw InputError("random_exponential needs a parameter above 0");
            return at(size * -std::log1p(unit(random_) * std::expm1(-shape)) / shape);
        }
        if (name == "random_gaussian") {
            if (shape < 2) throw InputError("random_gaussian needs a parameter of 2 or more");
            for (;;)
                if (const double x = std::normal_distribution()(random_); std::abs(x) < shape)
                    return at(size * (x / shape + 1) / 2);
        }
        if (shape < 1.001 || shape > 1000)
            throw InputError("random_zipfian needs a parameter from 1.001 to 1000");
        // Rejection sampling: Devroye, Non-Uniform Random Variate Generation, X.6.1.
        const double b = std::pow(2, shape - 1);
        for (;;) {
            const double x = std::floor(std::pow(1 - unit(random_), -1 / (shape - 1)));
            const double t = std::pow(1 + 1 / x, shape - 1);
            if (x <= size && unit(random_) * x * (t - 1) / (b - 1) <= t / b) return at(x - 1);
        }
    }

    std::string_view rest_;
    const Variables& variables_;
    std::mt19937_64& random_;
    int depth_ = 0;
};

}

const std::string& value_of(const Variables& variables, const std::string& name) {
    const auto found = variables.find(name);
    if (found == variables.end())
        throw InputError(
            fmt::format("variable {} has no value; give it one with \\set or -D", in_quotes(name)));
    return found->second;
}

std::string evaluate(std::string_view expression, const Variables& variables,
                     std::mt19937_64& random) {
    const Number value = Evaluator(expression, variables, random).whole_expression();
    return value.is_real ? fmt::format("{:#}", value.real) : std::to_string(value.whole);
}

}
