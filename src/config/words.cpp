#include "pgcontend/config/words.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <sstream>
#include <utility>

namespace pgcontend {
namespace {

constexpr std::string_view ascii_space = " \t\r\n\f\v";
constexpr std::string_view no_break_space = "\xc2\xa0";

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replaced});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

bool continues_a_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

// JSON may hold DEL and the C1 controls unescaped, so they are escaped in JSON's way. A byte that
// is not UTF-8 stays, unless an 8-bit terminal would take it for a C1 control.
std::string with_controls_escaped(std::string_view text, std::string_view kept) {
    namespace utf = boost::locale::utf;
    constexpr unsigned del = 0x7f;
    constexpr unsigned last_c1 = 0x9f;
    std::string result;
    while (!text.empty()) {
        const char* end = text.data();
        const utf::code_point code = utf::utf_traits<char>::decode(end, text.data() + text.size());
        const bool is_utf8 = code != utf::illegal && code != utf::incomplete;
        const std::string_view character =
            is_utf8 ? std::string_view(text.data(), end) : text.substr(0, 1);
        const auto byte = static_cast<unsigned char>(text.front());
        if (is_utf8 ? byte < ' ' && kept.find(character) == std::string_view::npos
                    : byte <= last_c1)
            result += fmt::format("\\x{:02x}", byte);
        else if (code >= del && code <= last_c1)
            result += fmt::format("\\u{:04x}", code);
        else
            result += character;
        text.remove_prefix(character.size());
    }
    return result;
}

}

std::size_t leading_space(std::string_view text) {
    for (std::size_t at = 0;; at += no_break_space.size()) {
        at = std::min(text.find_first_not_of(ascii_space, at), text.size());
        if (!text.substr(at).starts_with(no_break_space)) return at;
    }
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(leading_space(text));
    for (;; text.remove_suffix(no_break_space.size())) {
        text = text.substr(0, text.find_last_not_of(ascii_space) + 1);
        if (!text.ends_with(no_break_space)) return text;
    }
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    return lower;
}

std::string printable(std::string_view text) {
    return with_controls_escaped(text, "");
}

std::string printable_lines(std::string_view text) {
    return with_controls_escaped(text, "\n\t");
}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 80;
    std::size_t shown = std::min(text.size(), longest);
    while (shown > 0 && shown < text.size() && continues_a_character(text[shown]))
        --shown;

    return '"' + printable(text.substr(0, shown)) + (shown < text.size() ? "...\"" : "\"");
}

std::string shell_word(std::string_view text) {
    const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
        return is_word_character(c) ||
               std::string_view("+,-./:=").find(c) != std::string_view::npos;
    });
    return plain ? std::string(text)
                 : '\'' + boost::replace_all_copy(std::string(text), "'", "'\\''") + '\'';
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string wrapped(const std::string& text, std::size_t width, std::size_t indent,
                    std::size_t later_indent) {
    std::istringstream words(text);
    std::string lines;
    std::string line(indent, ' ');
    bool is_first = true;
    for (std::string word; words >> word; is_first = false) {
        if (!is_first && line.size() + 1 + word.size() > width)
            lines += std::exchange(line, std::string(later_indent, ' ')) + '\n';
        else if (!is_first)
            line += ' ';
        line += word;
    }
    return lines + line + '\n';
}

std::string alternatives(const std::vector<std::string_view>& words) {
    std::string list;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (i > 0) list += i + 1 == words.size() ? " or " : ", ";
        list += words[i];
    }
    return list;
}

std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string_view>& candidates) {
    const std::string wanted = lower_case(word);
    std::optional<std::string> best;
    std::size_t best_distance = 0;
    for (const std::string_view candidate : candidates) {
        if (wanted.size() > 2 * candidate.size() + 2) continue;
        const std::string known = lower_case(candidate);
        const std::size_t distance = edit_distance(wanted, known);
        const bool misspelt = distance <= (std::max(wanted.size(), known.size()) + 1) / 3;
        const bool abbreviated = wanted.size() >= 3 && known.find(wanted) != std::string::npos;
        if ((misspelt || abbreviated) && (!best || distance < best_distance)) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& candidates,
                       std::string_view otherwise) {
    const auto meant = nearest(word, candidates);
    return meant ? "did you mean " + in_quotes(*meant) + '?' : std::string(otherwise);
}

}
