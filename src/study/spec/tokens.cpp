#include "tokens.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace pgcontend::spec {
namespace {

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
bool begins_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}
bool continues_word(char c) {
    return begins_word(c) || is_digit(c) || c == '$';
}

}

Tokens::Tokens(Language language, std::string_view text, std::string_view file, std::size_t line)
    : language_(language), rest_(text), file_(file), line_(line), next_(scan()) {}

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
    if (at(Token::Kind::end))
        found = language_ == Language::sql ? "the end of the block" : "the end of the file";
    refuse(next_.line, fmt::format("found {}; expected {}", found, expected));
}

Token Tokens::scan() {
    using enum Token::Kind;
    skip_blanks();
    const std::size_t line = line_;
    const auto run_of = [this](auto belongs) {
        return std::string(advance(
            static_cast<std::size_t>(std::ranges::find_if_not(rest_, belongs) - rest_.begin())));
    };
    if (rest_.empty()) return {end, {}, line};
    const char first = rest_.front();
    if (begins_word(first)) return {word, run_of(continues_word), line};
    if (is_digit(first))
        return {number, run_of([](char c) { return continues_word(c) || c == '.'; }), line};
    if (first == '"') return {quoted, scan_quoted(), line};
    if (first == '\'' && language_ == Language::sql) return {string, scan_quoted(), line};
    if (first == '{' && language_ == Language::spec) return {block, scan_block(), line};
    return {symbol, std::string(advance(1)), line};
}

void Tokens::skip_blanks() {
    const bool is_sql = language_ == Language::sql;
    for (;;) {
        advance(rest_.find_first_not_of(" \t\r\n\f\v"));
        if (rest_.starts_with(is_sql ? "--" : "#"))
            advance(rest_.find('\n'));
        else if (is_sql && rest_.starts_with("/*"))
            skip_block_comment();
        else
            return;
    }
}

void Tokens::skip_block_comment() {
    const std::size_t line = line_;
    std::size_t depth = 0;
    do {
        if (rest_.empty()) refuse(line, "the comment never ends; close it with */");
        const bool opens = rest_.starts_with("/*");
        const bool closes = rest_.starts_with("*/");
        if (opens) ++depth;
        if (closes) --depth;
        advance(opens || closes ? 2 : 1);
    } while (depth > 0);
}

// Two quotes in a row stand for one.
std::string Tokens::scan_quoted() {
    const std::size_t line = line_;
    const char quote = advance(1).front();
    std::string text;
    for (;;) {
        text += advance(rest_.find(quote));
        if (rest_.empty() || (language_ == Language::spec && line_ != line))
            refuse(line, fmt::format("the quotation never ends; close it with {}", quote));
        advance(1);
        if (!rest_.starts_with(quote)) return text;
        text += advance(1);
    }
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

std::string_view Tokens::advance(std::size_t bytes) {
    const std::string_view passed = rest_.substr(0, bytes);
    rest_.remove_prefix(passed.size());
    line_ += static_cast<std::size_t>(std::ranges::count(passed, '\n'));
    return passed;
}

}
