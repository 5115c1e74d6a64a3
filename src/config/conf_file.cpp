#include "pgcontend/config/conf_file.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend {
namespace {

// A backslash before a letter of the first stands for the same place in the second.
constexpr std::string_view escape_letters = "\\'nrt";
constexpr std::string_view escaped_characters = "\\'\n\r\t";

[[noreturn]] void refuse(std::string_view origin, std::string_view reason) {
    throw InputError(fmt::format("{}: {}", origin, reason));
}

bool needs_no_quotes(char c) {
    return is_word_character(c) || c == '-' || c == '.';
}

// After its dot, an application's own parameter may have letters of any alphabet.
std::ptrdiff_t key_length(std::string_view line) {
    bool is_dotted = false;
    const auto belongs = [&](char c) {
        is_dotted |= c == '.';
        return needs_no_quotes(c) || (is_dotted && static_cast<unsigned char>(c) >= 0x80);
    };
    return std::ranges::find_if_not(line, belongs) - line.begin();
}

bool is_blank_or_comment(std::string_view text) {
    text = trimmed(text);
    return text.empty() || text.front() == '#';
}

// A semicolon at the end comes with the habit of writing SET.
bool ends_the_line(std::string_view text) {
    text = trimmed(text);
    return is_blank_or_comment(text.substr(text.starts_with(';') ? 1 : 0));
}

bool starts_with_quote(std::string_view text) {
    return text.starts_with('\'') || text.starts_with('"');
}

// Like postgres -c, takes a hyphen for an underscore.
std::string canonical_key(std::string_view word) {
    std::string key = lower_case(word);
    std::replace(key.begin(), key.end(), '-', '_');
    return key;
}

// `text` is a quoted value and then, at most, a comment.
std::string unquoted(std::string_view text, const Assignment& place) {
    const char quote = text.front();
    std::string value;
    for (std::size_t i = 1; i < text.size(); ++i) {
        const char next = i + 1 < text.size() ? text[i + 1] : '\0';
        if (const auto escape = escape_letters.find(next);
            text[i] == '\\' && escape != std::string_view::npos) {
            value += escaped_characters[escape];
            ++i;
        } else if (text[i] != quote) {
            value += text[i];
        } else if (next == quote) {
            value += text[++i];
        } else if (ends_the_line(text.substr(i + 1))) {
            return value;
        } else {
            refuse(place.origin,
                   fmt::format("{} follows the value of {}; remove it, or double a quote that "
                               "belongs to the value",
                               in_quotes(trimmed(text.substr(i + 1))), in_quotes(place.key)));
        }
    }
    refuse(place.origin, fmt::format("the value of {} has no closing quote; add {} at its end",
                                     in_quotes(place.key), quote));
}

// `text` is a value without quotes and then, at most, a comment.
std::string bare(std::string_view text, const Assignment& place) {
    text = trimmed(text.substr(0, text.find('#')));
    if (text.ends_with(';')) text.remove_suffix(1);
    if (text.find('=', text.find(';')) != std::string_view::npos)
        refuse(place.origin,
               "a semicolon joins two settings; give each a line, or put the value in quotes");
    return std::string(trimmed(text));
}

void check_format(const Assignment& line) {
    std::int64_t format = 0;
    try {
        format = parse_integer(line.value, 1, INT32_MAX);
    } catch (const InputError&) {
        refuse(line.origin, fmt::format("format: {} is not a format number; use {}",
                                        in_quotes(line.value), conf_format));
    }
    if (format > conf_format)
        refuse(line.origin, fmt::format("format {} is newer than this program, which reads format "
                                        "{}; upgrade pgcontend",
                                        format, conf_format));
}

}

std::optional<Assignment> parse_conf_line(std::string_view line, std::string origin) {
    if (is_blank_or_comment(line)) return std::nullopt;
    line = trimmed(line);
    const auto key_end = line.begin() + key_length(line);
    const std::string_view key(line.begin(), key_end);
    const std::string_view after_key(key_end, line.end());

    std::string_view rest = trimmed(after_key);
    const bool separated = rest.size() < after_key.size() || is_blank_or_comment(rest) ||
                           rest.starts_with('=') || starts_with_quote(rest);
    if (key.empty() || !separated)
        refuse(origin, fmt::format("cannot read {}; write key = value, or start a comment with #",
                                   in_quotes(line)));
    if (rest.starts_with('=')) rest = trimmed(rest.substr(1));
    if (ends_the_line(rest))
        refuse(origin, fmt::format("{} has no value; write key = value, or start a comment with #",
                                   in_quotes(key)));

    Assignment assignment{canonical_key(key), {}, std::move(origin)};
    assignment.value =
        starts_with_quote(rest) ? unquoted(rest, assignment) : bare(rest, assignment);
    return assignment;
}

std::vector<Assignment> parse_conf(const std::vector<Line>& lines, std::string_view name) {
    std::vector<Assignment> assignments;
    for (const Line& line : lines) {
        auto assignment = parse_conf_line(line.text, fmt::format("{}:{}", name, line.number));
        if (!assignment) continue;
        if (assignment->key == "format")
            check_format(*assignment);
        else
            assignments.push_back(std::move(*assignment));
    }
    return assignments;
}

Assignment parse_assignment(std::string_view key_equals_value, std::string origin) {
    const std::size_t equals = key_equals_value.find('=');
    const std::string_view key = trimmed(key_equals_value.substr(0, equals));
    if (equals == std::string_view::npos || key.empty())
        refuse(origin, fmt::format("cannot read {}; write KEY=VALUE", in_quotes(key_equals_value)));

    const std::string_view value = trimmed(key_equals_value.substr(equals + 1));
    Assignment assignment{canonical_key(key), std::string(value), std::move(origin)};
    if (starts_with_quote(value)) assignment.value = unquoted(value, assignment);
    return assignment;
}

std::string conf_literal(std::string_view value) {
    if (!value.empty() && std::all_of(value.begin(), value.end(), needs_no_quotes))
        return std::string(value);
    std::string literal = "'";
    for (const char c : value) {
        const std::size_t escape = escaped_characters.find(c);
        if (escape == std::string_view::npos)
            literal += c;
        else
            literal += {c == '\'' ? '\'' : '\\', escape_letters[escape]};
    }
    return literal + "'";
}

}
