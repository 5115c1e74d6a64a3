#pragma once

#include "pgcontend/config/text_file.hpp"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

struct Assignment {
    std::string key;    // In lower case.
    std::string value;  // Without its quotes.
    std::string origin; // "FILE:LINE", or an option such as "--set".
    // Of the file that `value` names, if that has been read. It outlasts resolving again.
    std::shared_ptr<const std::string> content = nullptr;

    bool operator==(const Assignment&) const = default;
};

// The newest `format` line that a file may have.
inline constexpr int conf_format = 1;

// One line in postgresql.conf's syntax; nothing if it is blank or a comment.
std::optional<Assignment> parse_conf_line(std::string_view line, std::string origin);

// The assignments of the file `name`, in order. A `format` line is checked and left out.
std::vector<Assignment> parse_conf(const std::vector<Line>& lines, std::string_view name);

// KEY=VALUE from the command line, where the value needs no quotes and `#` is no comment.
Assignment parse_assignment(std::string_view key_equals_value, std::string origin = "--set");

// `value` as a file must spell it: in single quotes unless it is one plain word.
std::string conf_literal(std::string_view value);

}
