#pragma once

#include "pgcontend/study/capture.hpp"

#include <random>

namespace pgcontend::capture {

// Bytes above ASCII count as letters, as in pgbench and in SQL.
constexpr bool is_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           static_cast<unsigned char>(c) >= 0x80;
}

// Throws InputError if it is not defined.
const std::string& value_of(const Variables& variables, const std::string& name);

// The value of the expression in a pgbench \set. Throws InputError, without a place.
std::string evaluate(std::string_view expression, const Variables& variables,
                     std::mt19937_64& random);

}
