// The syntax of workload files, which migration files share: words, options, quotes, comments,
// {FIRST..LAST} ranges and `for` loops.
#pragma once

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/text_file.hpp"
#include "pgcontend/config/units.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend::workload_file {

struct Word {
    std::string key; // Of an option, `key=text`, in lower case.
    std::string text;
    bool quoted = false; // And so never a keyword.
};

// One line, once its ranges are expanded. Each accessor consumes what it returns. Errors leave the
// place to the caller.
class Directive {
public:
    Directive(std::vector<Word> words, std::size_t line, std::uint64_t repetition);

    const std::string& keyword() const { return keyword_; }
    std::size_t line() const { return line_; }
    // How often a range or a loop has already produced this line.
    std::uint64_t repetition() const { return repetition_; }

    // The next word that is no option; `what` says what is missing if there is none.
    std::string next(std::string_view what);
    // The position in `keywords` of the next word, which is consumed only if it is one of them.
    std::optional<std::size_t> next_among(std::span<const std::string_view> keywords);

    bool flag(std::string_view name);
    std::optional<std::string> option(std::string_view key);
    std::optional<std::size_t> choice(std::string_view key,
                                      std::span<const std::string_view> keywords);
    std::optional<std::uint32_t> count(std::string_view key, std::uint32_t min, std::uint32_t max);
    std::optional<double> amount(std::string_view key, double min, double max);
    std::optional<Duration> duration(std::string_view key);

    // Refuses whatever was not consumed.
    void finish() const;

private:
    std::vector<Word>::iterator first_plain_word();

    std::string keyword_;
    std::vector<Word> words_;
    std::vector<std::string_view> known_options_;
    std::vector<std::string_view> known_flags_;
    std::size_t line_;
    std::uint64_t repetition_;
};

struct FileFormat {
    std::string_view kind; // "workload".
    int version;           // The newest. All before it are read too.
};

// Checks the `format` line that must come first, and calls `visit` for each directive after it.
// Refuses what `visit` leaves unconsumed, and adds the file and line to every error. Returns the
// file's format, or nothing if it has no directive at all.
std::optional<int> for_each_directive(const std::vector<Line>& lines, std::string_view file,
                                      FileFormat format,
                                      const std::function<void(Directive&)>& visit);

// An error that already says where it is.
class PlacedError : public InputError {
public:
    PlacedError(std::string_view file, std::size_t line, std::string_view reason);
};

// "FIRST..LAST" as its two ends. A single value is both.
std::pair<std::string_view, std::string_view> split_range(std::string_view text);

// Needs its unit: pgbench would read a bare number as seconds, and postgresql.conf as milliseconds.
Duration parse_time(std::string_view text);

// Says that `word` is an unknown `what`, then suggests the nearest of `known`, or else `remedy`.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view word,
                                 const std::vector<std::string_view>& known,
                                 std::string_view remedy);

// A word that reads back as `text`.
std::string literal(std::string_view text);

}
