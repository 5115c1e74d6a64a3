#include "pgcontend/study/report.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/words.hpp"
#include "read.hpp"
#include "sections.hpp"

#include <fmt/core.h>

#include <memory>

namespace pgcontend::report {
namespace {

constexpr std::size_t max_results = 100'000;

void check_format(const Field& result) {
    if (!result["format"].exists()) result.refuse("has no format field, so it is not a result");
    if (result["format"].number() > format_version)
        throw InputError(fmt::format(
            "{}: the format is {}, and this version reads up to {}; use a newer pgcontend",
            result.place(), result["format"].text(), format_version));
}

std::string kind_of(const Field& result) {
    return lower_case(result["kind"].text());
}

// Runs from anywhere share their charts, so their sections are made last. They come first.
class Outline {
public:
    void add(const Field& result) {
        check_format(result);
        if (++results_ > max_results)
            throw InputError(
                fmt::format("{}: more than the limit of {} results; draw fewer at a time",
                            result.place(), max_results));
        const std::string kind = kind_of(result);
        if (kind == "run" || kind == "snapshot")
            runs_.add(series_in(result));
        else if (kind == "advice")
            others_.push_back({advice_section(result)});
        else if (kind == "diagnosis")
            add_diagnosis(result);
        else if (kind == "rehearsal")
            others_.push_back({rehearsal_section(result)});
        else if (kind == "validation")
            others_.push_back({validation_section(result)});
        else if (kind == "reproduction")
            add_reproduction(result);
        else
            result["kind"].refuse(
                fmt::format("is {}, which this version cannot draw", in_quotes(kind)));
    }

    std::vector<Section> sections(RealCurves& real) && {
        std::vector<Section> all;
        for (std::vector<Series>& group : std::move(runs_).groups())
            all.push_back(runs_section(std::move(group), real));
        for (Entry& entry : others_) {
            all.push_back(std::move(entry.section));
            if (!entry.parts) continue;
            for (Section& part : std::move(*entry.parts).sections(real))
                all.emplace_back(std::move(part)).is_part = true;
        }
        return all;
    }

private:
    struct Entry {
        Section section;
        std::unique_ptr<Outline> parts = nullptr;
    };

    void add_diagnosis(const Field& diagnosis) {
        Section opening{.title = diagnosis["summary"]["headline"].text()};
        for (const Answer& answer : diagnosis_answers(diagnosis))
            opening.paragraphs.push_back(answer.question + ": " + answer.text);
        others_.push_back({std::move(opening)});
        for (Section& part : diagnosis_sections(diagnosis))
            others_.emplace_back(Entry{std::move(part)}).section.is_part = true;
    }

    void add_reproduction(const Field& reproduction) {
        others_.push_back({reproduction_section(reproduction), std::make_unique<Outline>()});
        for (const Field& result : reproduction["results"].items()) {
            if (kind_of(result) == "reproduction")
                result.refuse("is a reproduction inside another");
            others_.back().parts->add(result);
        }
    }

    SeriesSet runs_;
    std::vector<Entry> others_;
    std::size_t results_ = 0;
};

std::vector<Section> sections_of(const Sources& sources) {
    RealCurves real;
    Outline outline;
    const ResultReader add = [&](const Field& result) { outline.add(result); };
    try {
        for (const std::string& path : sources.paths)
            real.add(measured_series(read_results(path, add, sources.warn), path));
    } catch (const ReadError& error) {
        throw InputError(fmt::format(
            "{}; give the results as pgcontend wrote them to its standard output", error.what()));
    }
    std::vector<Section> sections = std::move(outline).sections(real);

    SeriesSet unmatched;
    for (Series& series : real.unmatched())
        unmatched.add(std::move(series));
    for (const std::vector<Series>& group : std::move(unmatched).groups())
        sections.push_back(measurements_section(group));
    if (sections.empty())
        throw InputError("the files hold no results; did the commands that wrote them fail?");
    return sections;
}

}

std::string render_page(const Sources& sources, const std::string& title) {
    return render_html(title, sections_of(sources));
}

std::string render_first_chart(const Sources& sources) {
    for (const Section& section : sections_of(sources))
        for (const auto& block : section.blocks)
            if (const auto* chart = std::get_if<Chart>(&block))
                return fmt::format("{}<!-- pgcontend {}, format {} -->\n", draw(*chart, ""),
                                   PGCONTEND_VERSION, format_version);
    throw InputError("these results have no chart; write a page, with -o FILE.html");
}

}
