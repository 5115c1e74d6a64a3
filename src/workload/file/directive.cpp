#include "pgcontend/workload/directive.hpp"

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::workload_file {
namespace {

std::optional<std::size_t> position_in(std::span<const std::string_view> keywords,
                                       std::string_view word) {
    const auto found = std::ranges::find(keywords, lower_case(word));
    if (found == keywords.end()) return std::nullopt;
    return found - keywords.begin();
}

// Names the option in any error of `parse`.
template <class Parse>
auto parse_option(std::string_view key, const std::optional<std::string>& text, Parse parse)
    -> std::optional<decltype(parse(*text))> {
    if (!text) return std::nullopt;
    return blaming(key, [&] { return parse(*text); });
}

}

Directive::Directive(std::vector<Word> words, std::size_t line, std::uint64_t repetition)
    : words_(std::move(words)), line_(line), repetition_(repetition) {
    // As in a settings file, `format = 1` is `format 1`.
    if (!words_.front().key.empty()) {
        keyword_.swap(words_.front().key);
    } else {
        keyword_ = lower_case(words_.front().text);
        words_.erase(words_.begin());
    }
}

std::string Directive::next(std::string_view what) {
    const auto word = first_plain_word();
    if (word == words_.end()) throw InputError(fmt::format("{} needs {}", keyword_, what));
    auto text = std::move(word->text);
    words_.erase(word);
    return text;
}

std::optional<std::size_t> Directive::next_among(std::span<const std::string_view> keywords) {
    const auto word = first_plain_word();
    if (word == words_.end() || word->quoted) return std::nullopt;
    const auto position = position_in(keywords, word->text);
    if (position) words_.erase(word);
    return position;
}

bool Directive::flag(std::string_view name) {
    known_flags_.push_back(name);
    const auto bare = std::erase_if(words_, [&](const Word& word) {
        return word.key.empty() && !word.quoted && lower_case(word.text) == name;
    });
    if (bare > 0) return true;
    const auto value = parse_option(name, option(name), parse_bool);
    known_options_.pop_back();
    return value.value_or(false);
}

std::optional<std::string> Directive::option(std::string_view key) {
    known_options_.push_back(key);
    const auto word = std::ranges::find(words_, key, &Word::key);
    if (word == words_.end()) return std::nullopt;
    auto text = std::move(word->text);
    words_.erase(word);
    if (std::ranges::find(words_, key, &Word::key) != words_.end())
        throw InputError(fmt::format("{} is given twice; keep one", key));
    return text;
}

std::optional<std::size_t> Directive::choice(std::string_view key,
                                             std::span<const std::string_view> keywords) {
    return parse_option(key, option(key), [&](std::string_view text) {
        if (const auto position = position_in(keywords, text)) return *position;
        const std::vector known(keywords.begin(), keywords.end());
        refuse_unknown("value", text, known, "use " + alternatives(known));
    });
}

std::optional<std::uint32_t> Directive::count(std::string_view key, std::uint32_t min,
                                              std::uint32_t max) {
    return parse_option(key, option(key), [&](std::string_view text) {
        return static_cast<std::uint32_t>(parse_integer(text, min, max));
    });
}

std::optional<double> Directive::amount(std::string_view key, double min, double max) {
    return parse_option(key, option(key), [&](std::string_view text) {
        const auto value = parse_real(text);
        if (value < min || value > max)
            throw InputError(
                fmt::format("{} is out of range; use {:g} to {:g}", in_quotes(text), min, max));
        return value;
    });
}

std::optional<Duration> Directive::duration(std::string_view key) {
    return parse_option(key, option(key), parse_time);
}

void Directive::finish() const {
    if (words_.empty()) return;
    auto known = known_options_;
    known.insert(known.end(), known_flags_.begin(), known_flags_.end());
    const auto remedy =
        known.empty() ? "remove it" : fmt::format("{} takes {}", keyword_, alternatives(known));

    const auto& word = words_.front();
    if (!word.key.empty()) refuse_unknown("option", word.key, known, remedy);
    if (position_in(known_options_, word.text))
        throw InputError(fmt::format("write {}=VALUE", lower_case(word.text)));
    refuse_unknown("word", word.text, known, remedy + ", and put a name with spaces in quotes");
}

std::vector<Word>::iterator Directive::first_plain_word() {
    return std::ranges::find_if(words_, [](const Word& word) { return word.key.empty(); });
}

PlacedError::PlacedError(std::string_view file, std::size_t line, std::string_view reason)
    : InputError(fmt::format("{}:{}: {}", file, line, reason)) {}

std::pair<std::string_view, std::string_view> split_range(std::string_view text) {
    const auto dots = text.find("..");
    if (dots == std::string_view::npos) return {text, text};
    return {text.substr(0, dots), text.substr(dots + 2)};
}

Duration parse_time(std::string_view text) {
    const auto time = parse_duration(text, std::chrono::seconds(1));
    if (time != parse_duration(text, std::chrono::milliseconds(1)))
        throw InputError(in_quotes(text) + " needs a unit, with no space before it, as in 5ms");
    if (time > std::chrono::hours(24))
        throw InputError(in_quotes(text) + " is out of range; use at most 1d");
    return time;
}

void refuse_unknown(std::string_view what, std::string_view word,
                    const std::vector<std::string_view>& known, std::string_view remedy) {
    throw InputError(
        fmt::format("unknown {} {}; {}", what, in_quotes(word), suggestion(word, known, remedy)));
}

}
