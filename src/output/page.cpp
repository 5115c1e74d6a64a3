#include "pgcontend/output/page.hpp"

#include "page_template.hpp"
#include "pgcontend/config/input_error.hpp"

#include <fmt/format.h>
#include <kainjow/mustache.hpp>

namespace pgcontend::output {
namespace {

using Data = kainjow::mustache::data;
using List = kainjow::mustache::list;
using Object = kainjow::mustache::object;

constexpr std::size_t max_charts = 2000;

List list_of(const std::vector<std::string>& texts) {
    return {texts.begin(), texts.end()};
}

class PageFiller {
public:
    Object fill(const Section& section) {
        List blocks;
        for (const auto& block : section.blocks)
            blocks.emplace_back(std::visit([&](const auto& held) { return fill(held); }, block));
        return {
            {"id", fmt::format("section{}", ++sections_)},
            {"title", section.title},
            {"level", section.is_part ? "3" : "2"},
            {"coverage", list_of({section.coverage.begin(), section.coverage.end()})},
            {"paragraphs", list_of(section.paragraphs)},
            {"cautions", list_of(section.cautions)},
            {"blocks", blocks},
            {"has_commands", !section.commands.empty()},
            {"commands", fmt::to_string(fmt::join(section.commands, "\n"))},
        };
    }

private:
    Object fill(const Chart& chart) {
        return {{"chart", Object{{"title", chart.title},
                                 {"basis", chart.basis},
                                 {"caption", chart.caption},
                                 {"is_narrow", chart.is_narrow},
                                 {"svg", draw(chart, fmt::format("chart{}-", ++charts_))}}}};
    }

    static Object fill(const Remark& remark) { return {{"remark", remark.text}}; }

    static Object fill(const Listing& listing) { return {{"listing", listing.text}}; }

    static Object fill(const Table& table) {
        return table.rows.empty() ? Object{} : Object{{"table", render_html(table)}};
    }

    std::size_t sections_ = 0;
    std::size_t charts_ = 0;
};

void check_size(const std::vector<Section>& sections) {
    std::size_t charts = 0;
    for (const Section& section : sections)
        for (const auto& block : section.blocks)
            if (std::holds_alternative<Chart>(block)) ++charts;
    if (charts > max_charts)
        throw InputError(fmt::format(
            "these results make {} charts, and a page has at most {}; draw fewer at a time", charts,
            max_charts));
}

}

std::string render_html(const std::string& title, const std::vector<Section>& sections,
                        const std::vector<Answer>& answers) {
    check_size(sections);
    PageFiller filler;
    List filled;
    for (const Section& section : sections)
        filled.emplace_back(filler.fill(section));
    List opening;
    for (const Answer& answer : answers)
        opening.emplace_back(Object{{"question", answer.question}, {"text", answer.text}});
    kainjow::mustache::mustache page{std::string(page_template)};
    return page.render(Data(Object{
        {"title", title},
        {"version", PGCONTEND_VERSION},
        {"format", std::to_string(format_version)},
        {"has_answers", !answers.empty()},
        {"answers", std::move(opening)},
        {"has_contents", sections.size() > 1 && answers.empty()},
        {"sections", std::move(filled)},
    }));
}

}
