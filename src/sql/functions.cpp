#include "functions.hpp"

#include "pgcontend/config/input_error.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>

namespace pgcontend::sql {
namespace {

using Call = Function::Call;
__extension__ using Wide = __int128; // Holds any sum or product of two integers.

Value narrowed(Wide value) {
    if (value < INT64_MIN || value > INT64_MAX) throw InputError("an integer is out of range");
    return static_cast<std::int64_t>(value);
}

std::int64_t divisor(const Call& call) {
    if (call.integer(1) == 0) throw InputError("division by zero");
    return call.integer(1);
}

template <class Operation>
Value arithmetic(const Call& call) {
    if (call.has_real()) return Operation{}(call.real(0), call.real(1));
    return narrowed(Operation{}(Wide{call.integer(0)}, call.integer(1)));
}

Value quotient(const Call& call) {
    return call.has_real() ? call.real(0) / call.real(1)
                           : narrowed(Wide{call.integer(0)} / divisor(call));
}

Value modulo(const Call& call) {
    return narrowed(Wide{call.integer(0)} % divisor(call));
}

template <class Operation>
Value comparison(const Call& call) {
    return call.has_real() ? Operation{}(call.real(0), call.real(1))
                           : Operation{}(call.integer(0), call.integer(1));
}

template <class Operation>
Value bitwise(const Call& call) {
    return Operation{}(call.integer(0), call.integer(1));
}

template <class Order>
Value extreme(const Call& call) {
    std::size_t best = 0;
    for (std::size_t index = 1; index < call.arguments.size(); ++index)
        if (call.has_real() ? Order{}(call.real(index), call.real(best))
                            : Order{}(call.integer(index), call.integer(best)))
            best = index;
    return call.has_real() ? Value(call.real(best)) : call.integer(best);
}

Value absolute(const Call& call) {
    if (call.has_real()) return std::abs(call.real(0));
    return call.integer(0) == INT64_MIN ? INT64_MIN : std::abs(call.integer(0));
}

Value power(const Call& call) {
    return std::pow(call.real(0), call.real(1));
}

std::uint64_t bits(const Call& call, std::size_t index) {
    return static_cast<std::uint64_t>(call.integer(index));
}

// Austin Appleby's MurmurHash64A, of eight bytes.
Value murmur2(const Call& call) {
    constexpr std::uint64_t multiplier = 0xc6a4a7935bd1e995;
    const auto folded = [](std::uint64_t word) { return word ^ (word >> 47); };
    const std::uint64_t block = folded(bits(call, 0) * multiplier) * multiplier;
    const std::uint64_t state = (bits(call, 1) ^ (8 * multiplier) ^ block) * multiplier;
    return static_cast<std::int64_t>(folded(folded(state) * multiplier));
}

Value fnv1a(const Call& call) {
    std::uint64_t hash = 0xcbf29ce484222325 ^ bits(call, 1);
    for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ ((bits(call, 0) >> shift) & 0xff)) * 0x100000001b3;
    return static_cast<std::int64_t>(hash);
}

// Two ranges, each a power of two long, cover the whole from its two ends. A round shuffles each of
// them and then rotates the whole. Every part is a bijection, so the result is one.
Value permute(const Call& call) {
    if (call.integer(1) <= 0) throw InputError("permute needs a size above 0");
    const std::uint64_t size = bits(call, 1), last = size - 1, range = std::bit_floor(size);
    if (size == 1) return std::int64_t{0};
    Prng keys(bits(call, 2));
    const auto shuffled = [&](std::uint64_t place) {
        const std::uint64_t odd = keys() | 1, flips = keys();
        if (place >= range) return place;
        const std::uint64_t doubled = ((place * odd) ^ flips) % range * 2;
        return doubled % range + doubled / range;
    };
    std::uint64_t place = bits(call, 0) % size;
    for (int round = 0; round < 6; ++round) {
        place = last - shuffled(last - shuffled(place));
        std::uint64_t turn = size;
        while (turn > last)
            turn = keys() >> std::countl_zero(last);
        place = (place + turn) % size;
    }
    return static_cast<std::int64_t>(place);
}

double range_size(const Call& call) {
    if (call.integer(1) < call.integer(0))
        throw InputError("the range of a random function is empty");
    return static_cast<double>(
        std::get<std::int64_t>(narrowed(Wide{call.integer(1)} - call.integer(0) + 1)));
}

Value in_range(const Call& call, double offset) {
    return narrowed(std::min<Wide>(call.integer(0) + static_cast<Wide>(offset), call.integer(1)));
}

double unit(const Call& call) {
    return std::uniform_real_distribution()(call.random);
}

Value uniform(const Call& call) {
    range_size(call);
    return std::uniform_int_distribution(call.integer(0), call.integer(1))(call.random);
}

Value exponential(const Call& call) {
    const double size = range_size(call), shape = call.real(2);
    if (!(shape > 0)) throw InputError("random_exponential needs a parameter above 0");
    return in_range(call, size * -std::log1p(unit(call) * std::expm1(-shape)) / shape);
}

Value gaussian(const Call& call) {
    const double size = range_size(call), shape = call.real(2);
    if (!(shape >= 2)) throw InputError("random_gaussian needs a parameter of 2 or more");
    for (;;)
        if (const double x = std::normal_distribution()(call.random); std::abs(x) < shape)
            return in_range(call, size * (x / shape + 1) / 2);
}

// Rejection sampling: Devroye, Non-Uniform Random Variate Generation, X.6.1.
Value zipfian(const Call& call) {
    const double size = range_size(call), shape = call.real(2), b = std::pow(2, shape - 1);
    if (!(shape >= 1.001 && shape <= 1000))
        throw InputError("random_zipfian needs a parameter from 1.001 to 1000");
    for (;;) {
        const double x = std::floor(std::pow(1 - unit(call), -1 / (shape - 1)));
        const double t = std::pow(1 + 1 / x, shape - 1);
        if (x <= size && unit(call) * x * (t - 1) / (b - 1) <= t / b) return in_range(call, x - 1);
    }
}

}

Prng::Prng(std::uint64_t seed) {
    for (std::uint64_t& word : state_) { // SplitMix64.
        word = seed += 0x9e3779b97f4a7c15;
        word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
        word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
        word ^= word >> 31;
    }
}

std::uint64_t Prng::operator()() {
    const std::uint64_t first = state_[0], mixed = first ^ state_[1];
    state_ = {std::rotl(first, 24) ^ mixed ^ (mixed << 16), std::rotl(mixed, 37)};
    return std::rotl(first * 5, 7) * 9;
}

std::int64_t Call::integer(std::size_t index) const {
    if (const auto* whole = std::get_if<std::int64_t>(&arguments[index])) return *whole;
    const double rounded = std::rint(real(index));
    if (!(rounded >= -0x1p63 && rounded < 0x1p63))
        throw InputError("a number is too large for an integer");
    return static_cast<std::int64_t>(rounded);
}

double Call::real(std::size_t index) const {
    if (const auto* value = std::get_if<double>(&arguments[index])) return *value;
    if (const auto* whole = std::get_if<std::int64_t>(&arguments[index]))
        return static_cast<double>(*whole);
    throw InputError("a Boolean is no number; turn it into one with CASE");
}

bool Call::has_real() const {
    return std::ranges::any_of(
        arguments, [](const Value& value) { return std::holds_alternative<double>(value); });
}

const Function* find_function(std::string_view name) {
    constexpr std::size_t many = SIZE_MAX;
    static const std::map<std::string_view, Function> functions{
        {"+", {2, 2, arithmetic<std::plus<>>}},
        {"-", {2, 2, arithmetic<std::minus<>>}},
        {"*", {2, 2, arithmetic<std::multiplies<>>}},
        {"/", {2, 2, quotient}},
        {"%", {2, 2, modulo}},
        {"=", {2, 2, comparison<std::equal_to<>>}},
        {"<>", {2, 2, comparison<std::not_equal_to<>>}},
        {"!=", {2, 2, comparison<std::not_equal_to<>>}},
        {"<", {2, 2, comparison<std::less<>>}},
        {"<=", {2, 2, comparison<std::less_equal<>>}},
        {">", {2, 2, comparison<std::greater<>>}},
        {">=", {2, 2, comparison<std::greater_equal<>>}},
        {"&", {2, 2, bitwise<std::bit_and<>>}},
        {"|", {2, 2, bitwise<std::bit_or<>>}},
        {"#", {2, 2, bitwise<std::bit_xor<>>}},
        {"~", {1, 1, [](const Call& c) -> Value { return ~c.integer(0); }}},
        {"<<", {2, 2, [](const Call& c) -> Value { return c.integer(0) << (c.integer(1) & 63); }}},
        {">>", {2, 2, [](const Call& c) -> Value { return c.integer(0) >> (c.integer(1) & 63); }}},
        {"not", {1, 1, [](const Call& c) -> Value { return !is_true(c.arguments[0]); }}},
        {"abs", {1, 1, absolute}},
        {"debug", {1, 1, [](const Call& c) { return c.arguments[0]; }}},
        {"double", {1, 1, [](const Call& c) -> Value { return c.real(0); }}},
        {"exp", {1, 1, [](const Call& c) -> Value { return std::exp(c.real(0)); }}},
        {"greatest", {1, many, extreme<std::greater<>>}},
        {"hash", {2, 2, murmur2}},
        {"hash_fnv1a", {2, 2, fnv1a}},
        {"hash_murmur2", {2, 2, murmur2}},
        {"int", {1, 1, [](const Call& c) -> Value { return c.integer(0); }}},
        {"least", {1, many, extreme<std::less<>>}},
        {"ln", {1, 1, [](const Call& c) -> Value { return std::log(c.real(0)); }}},
        {"mod", {2, 2, modulo}},
        {"permute", {3, 3, permute}},
        {"pi", {0, 0, [](const Call&) -> Value { return std::numbers::pi; }}},
        {"pow", {2, 2, power}},
        {"power", {2, 2, power}},
        {"random", {2, 2, uniform}},
        {"random_exponential", {3, 3, exponential}},
        {"random_gaussian", {3, 3, gaussian}},
        {"random_zipfian", {3, 3, zipfian}},
        {"sqrt", {1, 1, [](const Call& c) -> Value { return std::sqrt(c.real(0)); }}},
    };
    const auto found = functions.find(name);
    return found == functions.end() ? nullptr : &found->second;
}

}
