#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend::sql {

struct Token {
    enum class Kind : std::uint8_t {
        word, // A keyword, or a name without quotes.
        quoted_name,
        string,
        number,
        parameter, // $1
        symbol,
        comment,
    };

    Kind kind;
    std::string_view text; // Part of the text that was scanned.
    std::size_t line;
    bool is_keyword = false;

    // Whether it is this symbol or this word, which is given in lower case.
    bool is(std::string_view spelling) const;
    bool is_among(std::initializer_list<std::string_view> spellings) const;
    // What it names: a word in lower case, or what stands in the quotes.
    std::string name() const;
};

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

// Always in double quotes, and with escapes for control characters.
std::string quote_identifier(std::string_view name);

// The byte at which an error's position lies. PostgreSQL counts characters, from 1.
std::size_t offset_of(int position, std::string_view text);

// Throws an InputError that begins with "NAME:LINE".
std::vector<Token> scan(std::string_view text, std::string_view name, std::size_t first_line = 1);

// The same, for text that may turn into something other than SQL, such as the data of a COPY.
struct PartialScan {
    std::vector<Token> tokens; // Those before the fault.
    std::string fault;         // What scan() would throw. Empty if there is none.
};
PartialScan scan_until_fault(std::string_view text, std::string_view name, std::size_t first_line);

// The text from the first of `tokens` to the last.
std::string_view text_of(std::span<const Token> tokens);

// Tells the semicolon that ends a statement from those in a rule's list of actions, or in the
// BEGIN ATOMIC body of a function.
class StatementEnd {
public:
    // Takes each token but comments, in turn.
    bool is_at(const Token& token);

private:
    Token previous_{};
    bool creates_ = false;
    std::size_t parentheses_ = 0;
    std::size_t bodies_ = 0;
};

}
