// What the readers of isolation specs and of pgbench scripts share: SQL's lexical rules, and their
// place in the text.
#pragma once

#include "pgcontend/config/words.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

namespace pgcontend::sql_text {

// Bytes above ASCII count as letters, as in pgbench and in SQL. A no-break space does not.
inline std::string_view leading_name(std::string_view text, bool with_dollars = false) {
    std::size_t length = 0;
    for (; length < text.size() && leading_space(text.substr(length)) == 0; ++length) {
        const char c = text[length];
        if (!is_word_character(c) && static_cast<unsigned char>(c) < 0x80 &&
            !(with_dollars && c == '$'))
            break;
    }
    return text.substr(0, length);
}

// Of the /* comment */ that `text` begins with, in which others may nest. Nothing if it never ends.
inline std::optional<std::size_t> comment_length(std::string_view text) {
    std::size_t at = 2;
    for (std::size_t depth = 1; depth > 0;) {
        if (at >= text.size()) return std::nullopt;
        const std::string_view pair = text.substr(at, 2);
        if (pair == "/*") ++depth;
        if (pair == "*/") --depth;
        at += pair == "/*" || pair == "*/" ? 2 : 1;
    }
    return at;
}

// Of the quotation that `text` begins with, in which two quotes in a row stand for one. Nothing if
// it never ends.
inline std::optional<std::size_t> quoted_length(std::string_view text, bool has_escapes = false) {
    const char quote = text.front();
    for (std::size_t at = 1; at < text.size(); ++at) {
        const bool is_quote = text[at] == quote;
        if (is_quote && !text.substr(at + 1).starts_with(quote)) return at + 1;
        if (is_quote || (has_escapes && text[at] == '\\')) ++at;
    }
    return std::nullopt;
}

// The text that is still to be read, and the line on which it begins.
struct Cursor {
    std::string_view rest;
    std::size_t line = 1;

    std::string_view take(std::size_t bytes) {
        const std::string_view taken = rest.substr(0, bytes);
        rest.remove_prefix(taken.size());
        line += static_cast<std::size_t>(std::ranges::count(taken, '\n'));
        return taken;
    }
};

}
