#include "tokens.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace pgcontend::spec {

Tokens::Tokens(Language language, std::string_view text, std::string_view file, std::size_t line)
    : language_(language), text_{text, line}, file_(file), next_(scan()) {}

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
    const std::size_t line = text_.line;
    if (text_.rest.empty()) return {end, {}, line};
    const char first = text_.rest.front();
    if (is_digit(first)) return {number, scan_number(), line};
    if (first != '$')
        if (std::string name = scan_name(); !name.empty()) return {word, std::move(name), line};
    if (first == '"') return {quoted, scan_quoted(), line};
    if (first == '\'' && language_ == Language::sql) return {string, scan_quoted(), line};
    if (first == '{' && language_ == Language::spec) return {block, scan_block(), line};
    return {symbol, std::string(text_.take(1)), line};
}

void Tokens::skip_blanks() {
    const bool is_sql = language_ == Language::sql;
    for (;;) {
        text_.take(leading_space(text_.rest));
        if (text_.rest.starts_with(is_sql ? "--" : "#")) {
            text_.take(text_.rest.find('\n'));
        } else if (is_sql && text_.rest.starts_with("/*")) {
            const auto length = sql_text::comment_length(text_.rest);
            if (!length) refuse(text_.line, "the comment never ends; close it with */");
            text_.take(*length);
        } else {
            return;
        }
    }
}

std::string Tokens::scan_name() {
    return std::string(text_.take(sql_text::leading_name(text_.rest, true).size()));
}

// With any fraction and unit.
std::string Tokens::scan_number() {
    std::string number = scan_name();
    while (text_.rest.starts_with('.')) {
        number += text_.take(1);
        number += scan_name();
    }
    return number;
}

std::string Tokens::scan_quoted() {
    const std::size_t line = text_.line;
    const char quote = text_.rest.front();
    const auto length = sql_text::quoted_length(text_.rest);
    const std::string_view quotation = text_.take(length.value_or(0));
    if (!length || (language_ == Language::spec && text_.line != line))
        refuse(line, fmt::format("the quotation never ends; close it with {}", quote));
    std::string text;
    for (std::size_t at = 1; at + 1 < quotation.size(); at += quotation[at] == quote ? 2 : 1)
        text += quotation[at];
    return text;
}

// The first closing brace ends a block, even within a string. Blanks at either end are dropped, but
// line ends are not: they show in the output.
std::string Tokens::scan_block() {
    const std::size_t end = text_.rest.find('}');
    if (end == std::string_view::npos) refuse(text_.line, "the block never ends; close it with }");
    std::string_view text = text_.take(end + 1).substr(1, end - 1);
    constexpr std::string_view blanks = " \t\f";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
    return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

}
