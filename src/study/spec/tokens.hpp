// The words of a spec file, and of the SQL in it, which differ only in detail.
#pragma once

#include "../sql_text.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace pgcontend::spec {

struct Token {
    enum class Kind : std::uint8_t { end, word, quoted, number, string, block, symbol };

    Kind kind = Kind::end;
    std::string text; // Without quotes or braces.
    std::size_t line = 0;
};

class Tokens {
public:
    enum class Language : std::uint8_t { spec, sql };

    Tokens(Language language, std::string_view text, std::string_view file, std::size_t line);

    const Token& peek() const { return next_; }
    bool at(Token::Kind kind) const { return next_.kind == kind; }
    // A keyword in any letter case, or a symbol.
    bool at(std::string_view word) const;

    Token take();
    bool accept(std::string_view word);
    void expect(std::string_view word);
    std::int64_t take_integer();

    [[noreturn]] void refuse(std::size_t line, std::string_view cause) const;
    [[noreturn]] void refuse_next(std::string_view expected) const;

private:
    Token scan();
    void skip_blanks();
    std::string scan_name();
    std::string scan_number();
    std::string scan_quoted();
    std::string scan_block();

    Language language_;
    sql_text::Cursor text_;
    std::string_view file_;
    Token next_;
};

}
