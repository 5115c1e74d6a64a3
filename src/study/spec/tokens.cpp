#include "tokens.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace pgcontend::spec {

bool Tokens::at(std::string_view word) const {
    return (at(Token::Kind::word) || at(Token::Kind::symbol)) && next_.text.size() == word.size() &&
           lower_case(next_.text) == lower_case(word);
}

Token Tokens::take() {
    return std::exchange(next_, scan());
}

bool Tokens::accept(std::string_view word) {
    if (!at(word)) return false;
    take();
    return true;
}

void Tokens::expect(std::string_view word) {
    if (!accept(word)) refuse_next(in_quotes(word));
}

std::int64_t Tokens::take_integer() {
    std::int64_t value = 0;
    const char* const last = next_.text.data() + next_.text.size();
    const auto [end, error] = std::from_chars(next_.text.data(), last, value);
    if (!at(Token::Kind::number) || error != std::errc{} || end != last)
        refuse_next("a whole number of up to 18 digits");
    take();
    return value;
}

void Tokens::refuse(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_, line, cause));
}

void Tokens::refuse_next(std::string_view expected) const {
    std::string found = in_quotes(next_.text);
    if (at(Token::Kind::block)) found = "a block of SQL";
    if (at(Token::Kind::end)) found = "the end of the file";
    refuse(next_.line, fmt::format("found {}; expected {}", found, expected));
}

Token Tokens::scan() {
    using enum Token::Kind;
    for (advance(leading_space(rest_)); rest_.starts_with('#'); advance(leading_space(rest_)))
        advance(rest_.find('\n'));
    const std::size_t line = line_;
    if (rest_.empty()) return {end, {}, line};
    const char first = rest_.front();
    if (first == '"') return {quoted, scan_quoted(), line};
    if (first == '{') return {block, scan_block(), line};
    if (first == '$' || name_length() == 0) return {symbol, std::string(advance(1)), line};
    return {is_digit(first) ? number : word, std::string(advance(name_length())), line};
}

std::string_view Tokens::advance(std::size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<std::size_t>(std::ranges::count(taken, '\n'));
    return taken;
}

// Bytes above ASCII count as letters, as in SQL. A no-break space does not.
std::size_t Tokens::name_length() const {
    std::size_t length = 0;
    for (; length < rest_.size() && leading_space(rest_.substr(length)) == 0; ++length)
        if (const char c = rest_[length]; !is_word_character(c) && c != '$' && (c & 0x80) == 0)
            break;
    return length;
}

// Two quotes in a row stand for one.
std::string Tokens::scan_quoted() {
    std::string text;
    while (rest_.starts_with('"')) {
        const std::size_t end = rest_.find_first_of("\"\n", 1);
        if (end == std::string_view::npos || rest_[end] == '\n')
            refuse(line_, "the quotation never ends; close it with \"");
        text += advance(end + 1).substr(0, end);
    }
    return text.substr(1);
}

// The first closing brace ends a block, even within a string. Blanks at either end are dropped, but
// line ends are not: they show in the output.
std::string Tokens::scan_block() {
    const std::size_t end = rest_.find('}');
    if (end == std::string_view::npos) refuse(line_, "the block never ends; close it with }");
    std::string_view text = advance(end + 1).substr(1, end - 1);
    constexpr std::string_view blanks = " \t\f";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

}
