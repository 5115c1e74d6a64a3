#pragma once

#include "script.hpp"

#include <algorithm>

namespace pgcontend::capture {

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

// The commands of the text that errors call `name`. A variable begins with `variable_mark`: a colon
// in a script, and a dollar in pg_stat_statements. Throws InputError.
std::vector<Command> split_commands(std::string_view text, std::string name, char variable_mark);

}
