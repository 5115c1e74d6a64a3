// The words of a spec file. The SQL in it is one token, a block.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pgcontend::spec {

struct Token {
    enum class Kind : std::uint8_t { end, word, quoted, number, block, symbol };

    Kind kind = Kind::end;
    std::string text; // Without quotes or braces.
    std::size_t line = 0;
};

class Tokens {
public:
    Tokens(std::string_view text, std::string_view file)
        : rest_(text), file_(file), next_(scan()) {}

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
    std::string_view advance(std::size_t bytes);
    std::size_t name_length() const;
    std::string scan_quoted();
    std::string scan_block();

    std::string_view rest_;
    std::size_t line_ = 1; // On which `rest_` begins.
    std::string_view file_;
    Token next_;
};

}
