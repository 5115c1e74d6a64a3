#pragma once

#include "pgcontend/config/lock_mode.hpp"
#include "pgcontend/config/named_value.hpp"
#include "pgcontend/config/units.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pgcontend {

// What a setting may hold, with its unit and range. `parse` throws an InputError with no place, and
// accepts whatever `show` gives.
template <class T>
struct ValueType {
    std::string accepted; // For the manual: "1 to 1024".
    std::function<T(std::string_view)> parse;
    std::function<Value(T)> show;
    std::vector<std::string_view> words = {}; // All that it may hold, if they are few.
};

namespace types {

// `Zero::allowed` admits 0, meaning "off", below a positive minimum.
enum class Zero { by_range, allowed };

ValueType<bool> boolean();
ValueType<std::int64_t> integer(std::int64_t min, std::int64_t max);
ValueType<double> real(double min, double max, Zero zero = Zero::by_range);
ValueType<Duration> duration(std::string_view default_unit, Duration min, Duration max,
                             Zero zero = Zero::by_range);
// A count of `unit_bytes`, given as that count or as a size, which is rounded to the nearest.
ValueType<std::int64_t> size(std::uint64_t unit_bytes, std::int64_t min, std::int64_t max);
ValueType<std::string> path();
ValueType<LockMode> lock_mode();

// One of `words`, by its number. If they include on and off, any Boolean stands for those.
ValueType<int> numbered_word(const std::vector<std::pair<std::string_view, int>>& words);

ValueType<std::string> word(const std::vector<std::string_view>& words);

template <class Enum>
ValueType<int> one_of(const std::vector<std::pair<std::string_view, Enum>>& words) {
    std::vector<std::pair<std::string_view, int>> numbered;
    numbered.reserve(words.size());
    for (const auto& [word, value] : words)
        numbered.emplace_back(word, static_cast<int>(value));
    return numbered_word(numbered);
}

}

}
