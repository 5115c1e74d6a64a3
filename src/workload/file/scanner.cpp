#include "scanner.hpp"

#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace pgcontend::workload_file {
namespace {

constexpr std::size_t max_words = 32;
constexpr std::size_t max_word_bytes = 1024;
constexpr std::size_t max_ranges = 32;

class Scanner {
public:
    explicit Scanner(const Line& line) : rest_(line.text) { pattern_.line = line.number; }

    Pattern scan() {
        while (skip_space()) {
            if (pattern_.words.size() == max_words)
                throw InputError(fmt::format("more than {} words; use several lines", max_words));
            auto& word = pattern_.words.emplace_back();
            scan_text(word);
            if (skip_space() && rest_.front() == '=') scan_value(word);
        }
        return std::move(pattern_);
    }

private:
    // Commas count as space, and so does a semicolon at the end of the line.
    std::size_t space_bytes() const {
        if (!rest_.starts_with(';')) return rest_.starts_with(',') ? 1 : leading_space(rest_);
        const std::string_view after = rest_.substr(1 + leading_space(rest_.substr(1)));
        return after.empty() || after.front() == '#' ? 1 : 0;
    }

    // Only `lock object` and `lock page` can have two numbers in a row. Elsewhere the comma of
    // "1,5ms" stays in its word, whose parser then says what is wrong.
    bool at_comma_in_number(const Word& word) const {
        if (rest_.size() < 2 || rest_[0] != ',' || !is_digit(rest_[1])) return false;
        const bool is_lock = pattern_.starts_with("lock") || pattern_.starts_with("unlock");
        return !word.text.empty() && std::ranges::all_of(word.text, is_digit) &&
               !(is_lock && word.key.empty());
    }

    // False at the end of the line, or at a comment.
    bool skip_space() {
        while (const auto bytes = space_bytes())
            rest_.remove_prefix(bytes);
        return !rest_.empty() && rest_.front() != '#';
    }

    char take() {
        const char next = rest_.front();
        rest_.remove_prefix(1);
        return next;
    }

    void scan_value(Word& word) {
        const bool has_hole =
            !pattern_.holes.empty() && pattern_.holes.back().word + 1 == pattern_.words.size();
        if (word.text.empty() || word.quoted || has_hole)
            throw InputError("= must follow an option's name; put a name that has one in quotes");
        take();
        word.key = lower_case(word.text);
        word.text.clear();
        if (!skip_space()) throw InputError(in_quotes(word.key) + " needs a value after its =");
        scan_text(word);
    }

    void scan_text(Word& word) {
        while (!rest_.empty() && (space_bytes() == 0 || at_comma_in_number(word)) &&
               rest_[0] != '#' && rest_[0] != '=') {
            const char next = take();
            if (next == '"' || next == '\'')
                scan_quoted(word, next);
            else if (next == '{')
                scan_hole(word);
            else
                word.text += next;
        }
        if (word.text.size() > max_word_bytes)
            throw InputError(fmt::format("a word has over {} bytes; shorten it", max_word_bytes));
    }

    void scan_quoted(Word& word, char quote) {
        word.quoted = true;
        while (!rest_.empty()) {
            const char next = take();
            if (next == quote && !rest_.starts_with(quote)) return;
            word.text += next == quote ? take() : next == '\\' ? scan_escape() : next;
        }
        throw InputError(fmt::format("a quote is left open; add the closing {}", quote));
    }

    char scan_escape() {
        if (rest_.starts_with('\\')) return take();
        unsigned char byte = 0;
        if (rest_.size() < 3 || rest_.front() != 'x' ||
            std::from_chars(rest_.data() + 1, rest_.data() + 3, byte, 16).ptr != rest_.data() + 3)
            throw InputError(R"(unknown escape; write \\ for a backslash, or \x0a for a byte)");
        rest_.remove_prefix(3);
        return static_cast<char>(byte);
    }

    void scan_hole(const Word& word) {
        const auto close = rest_.find('}');
        if (close == std::string_view::npos)
            throw InputError("a { is left open; write {1..100}, or put the name in quotes");
        if (pattern_.holes.size() == max_ranges)
            throw InputError(fmt::format("more than {} ranges on a line; use fewer", max_ranges));

        Hole hole{pattern_.words.size() - 1, word.text.size(), std::nullopt};
        if (close > 0) {
            hole.range = parse_range(rest_.substr(0, close));
            if (has_range_ && hole.range->size() != pattern_.repeats)
                throw InputError(fmt::format("ranges of {} and {} numbers on one line; they "
                                             "advance together, so make them equally long",
                                             pattern_.repeats, hole.range->size()));
            pattern_.repeats = hole.range->size();
            has_range_ = true;
        }
        pattern_.holes.push_back(hole);
        rest_.remove_prefix(close + 1);
    }

    std::string_view rest_;
    Pattern pattern_;
    bool has_range_ = false;
};

}

Range parse_range(std::string_view text) {
    constexpr std::int64_t largest = std::int64_t{1} << 32;
    if (text.find("..") == std::string_view::npos)
        throw InputError(in_quotes(text) + " is not a range; write one such as 1..100");
    const auto [first, last] = split_range(text);
    return {parse_integer(first, 0, largest), parse_integer(last, 0, largest)};
}

Pattern scan(const Line& line) {
    return Scanner(line).scan();
}

std::string literal(std::string_view text) {
    const auto is_plain = [](char c) { return is_word_character(c) || c == '.'; };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);

    std::string word = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte < 0x20 || byte == 0x7f)
            word += fmt::format("\\x{:02x}", byte);
        else
            word.append(c == '"' || c == '\\' ? 2 : 1, c);
    }
    return word + '"';
}

}
