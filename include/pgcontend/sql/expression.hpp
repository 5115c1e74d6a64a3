// The expressions of pgbench's \set and \if. Errors are InputErrors with no place.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pgcontend::sql {

// The first is NULL. A string comes from -D or \gset, and gets a type when an expression uses it.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;
using Variables = std::map<std::string, Value>;

// As it goes into SQL.
std::string text_of(const Value& value);
// As a condition: false if it is NULL or zero.
bool is_true(const Value& value);
const Value& value_of(const Variables& variables, const std::string& name);
// The name that `text` begins with, if any.
std::string_view variable_name(std::string_view text);

// xoroshiro128** (Blackman and Vigna), seeded as PostgreSQL does, which permute() depends on.
class Prng {
public:
    using result_type = std::uint64_t;

    explicit Prng(std::uint64_t seed);
    std::uint64_t operator()();
    static constexpr std::uint64_t min() { return 0; }
    static constexpr std::uint64_t max() { return UINT64_MAX; }

private:
    std::array<std::uint64_t, 2> state_{};
};

struct Expression {
    enum class Kind : std::uint8_t { constant, variable, call };

    Kind kind = Kind::constant;
    Value constant{};
    std::string name{}; // Of the variable, or of the function or operator.
    std::vector<Expression> arguments{};

    static Expression parse(std::string_view text);
    Value evaluate(const Variables& variables, Prng& random) const;
    bool uses(const std::string& variable) const;
};

}
