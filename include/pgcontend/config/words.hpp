#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

std::string_view trimmed(std::string_view text);

// Changes only ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

// A user's text as a message shows it: in double quotes, short, with control characters escaped.
std::string in_quotes(std::string_view text);

// "a, b or c".
std::string alternatives(const std::vector<std::string_view>& words);

// The candidate that `word` most likely misspells or abbreviates, if any is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string_view>& candidates);

}
