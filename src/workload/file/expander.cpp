// From lines to directives: ranges and loops are expanded.
#include "scanner.hpp"

#include "pgcontend/config/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pgcontend::workload_file {
namespace {

constexpr std::uint64_t max_directives = 10'000'000;

class Expander {
public:
    Expander(std::string_view file, std::function<void(Directive&)> visit)
        : file_(file), visit_(std::move(visit)) {}

    void add(const Line& line) {
        at_line(line.number, [&] {
            auto pattern = scan(line);
            if (pattern.words.empty()) return;
            if (pattern.starts_with("for")) return open_loop(pattern);
            if (pattern.starts_with("end")) return close_loop(pattern);

            reserve(pattern.repeats * (loop_ ? loop_->range.size() : 1));
            if (loop_) return loop_->body.push_back(std::move(pattern));
            if (!std::ranges::all_of(pattern.holes, [](auto& h) { return h.range.has_value(); }))
                throw InputError("{} stands for a loop's number; outside `for`, write {1..100}");
            expand(pattern, 0, 0);
        });
    }

    void finish() const {
        if (loop_) throw PlacedError(file_, loop_->line, "this loop is left open; add `end`");
    }

private:
    struct Loop {
        std::size_t line;
        Range range;
        std::vector<Pattern> body;
    };

    template <class Action>
    void at_line(std::size_t line, Action action) const {
        try {
            action();
        } catch (const PlacedError&) {
            throw;
        } catch (const InputError& error) {
            throw PlacedError(file_, line, error.what());
        }
    }

    void reserve(std::uint64_t directives) {
        if (directives > max_directives - reserved_)
            throw InputError(fmt::format("the file expands to more than {} lines; use shorter "
                                         "ranges",
                                         max_directives));
        reserved_ += directives;
    }

    void open_loop(const Pattern& pattern) {
        if (loop_) throw InputError("loops do not nest; use a {1..100} range inside the loop");
        if (!pattern.holes.empty()) throw InputError("write the range without braces: for 1..100");
        Directive directive(pattern.words, pattern.line, 0);
        const auto range = parse_range(directive.next("a range, such as 1..100"));
        directive.finish();
        if (range.size() > max_directives) reserve(range.size());
        loop_ = Loop{pattern.line, range, {}};
    }

    void close_loop(const Pattern& pattern) {
        if (!loop_) throw InputError("`end` has no `for`; remove it, since only loops need one");
        Directive(pattern.words, pattern.line, 0).finish();
        for (std::uint64_t turn = 0; !loop_->body.empty() && turn < loop_->range.size(); ++turn)
            for (const auto& inner : loop_->body)
                at_line(inner.line, [&] { expand(inner, turn, loop_->range.at(turn)); });
        loop_.reset();
    }

    void expand(const Pattern& pattern, std::uint64_t turn, std::int64_t loop_number) const {
        for (std::uint64_t i = 0; i < pattern.repeats; ++i) {
            auto words = pattern.words;
            for (std::size_t index = pattern.holes.size(); index-- > 0;) {
                const auto& hole = pattern.holes[index];
                words[hole.word].text.insert(
                    hole.offset, std::to_string(hole.range ? hole.range->at(i) : loop_number));
            }
            Directive directive(std::move(words), pattern.line, turn * pattern.repeats + i);
            visit_(directive);
        }
    }

    std::string_view file_;
    std::function<void(Directive&)> visit_;
    std::optional<Loop> loop_;
    std::uint64_t reserved_ = 0;
};

int read_format(Directive& directive, FileFormat format) {
    if (directive.keyword() != "format")
        throw InputError(fmt::format(
            "a {} file begins with `format {}`; add that line, and put # before any title",
            format.kind, format.version));
    const auto version = parse_integer(directive.next("a version, such as 1"));
    if (version < 1 || version > format.version)
        throw InputError(fmt::format(
            "this pgcontend reads formats up to {}, not {}; use the release that wrote the file",
            format.version, version));
    return static_cast<int>(version);
}

}

std::optional<int> for_each_directive(const std::vector<Line>& lines, std::string_view file,
                                      FileFormat format,
                                      const std::function<void(Directive&)>& visit) {
    std::optional<int> version;
    Expander expander(file, [&](Directive& directive) {
        if (!version)
            version = read_format(directive, format);
        else if (directive.keyword() == "format")
            throw InputError("format is given twice; keep only the first");
        else
            visit(directive);
        directive.finish();
    });
    for (const auto& line : lines)
        expander.add(line);
    expander.finish();
    return version;
}

}
