#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

constexpr bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// An ASCII letter, a digit or an underscore, whatever the locale.
constexpr bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_';
}

// The bytes of white space that `text` begins with. That includes no-break spaces, which come with
// text pasted from the web.
std::size_t leading_space(std::string_view text);

std::string_view trimmed(std::string_view text);

// Changes only ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

// With control characters escaped, so that a user's text cannot steer a terminal or begin a line.
std::string printable(std::string_view text);

// The same for a whole output, whose line ends and tabs stay. JSON keeps its meaning.
std::string printable_lines(std::string_view text);

// A user's text as a message shows it: printable, short and in double quotes.
std::string in_quotes(std::string_view text);

// Quoted, if need be, so that a shell takes it as one word and expands nothing.
std::string shell_word(std::string_view text);

// "1 lock", "2 locks".
std::string counted(std::uint64_t count, std::string_view one, std::string_view many);

// Lines of at most `width` bytes, broken at white space. The first begins with `indent` spaces, and
// the others with `later_indent`.
std::string wrapped(const std::string& text, std::size_t width, std::size_t indent,
                    std::size_t later_indent);

// "a, b or c".
std::string alternatives(const std::vector<std::string_view>& words);

// The candidate that `word` most likely misspells or abbreviates, if any is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string_view>& candidates);

// The remedy for an unknown `word`: to ask whether the nearest candidate was meant, or `otherwise`.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& candidates,
                       std::string_view otherwise);

}
