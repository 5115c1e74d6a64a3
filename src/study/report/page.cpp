#include "page.hpp"

#include "built_in_texts.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/stats/render.hpp"

#include <fmt/format.h>
#include <kainjow/mustache.hpp>

#include <algorithm>
#include <span>

namespace pgcontend::report {
namespace {

using Data = kainjow::mustache::data;
using List = kainjow::mustache::list;
using Object = kainjow::mustache::object;

constexpr std::size_t max_charts = 2000;
constexpr std::size_t max_listed_rows = 1000;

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
                                 {"svg", draw(chart, fmt::format("chart{}-", ++charts_))}}}};
    }

    static Object fill(const Remark& remark) { return {{"remark", remark.text}}; }

    static Object fill(const Listing& listing) {
        if (listing.rows.empty()) return {};
        const auto cell = [&](std::size_t column, const std::string& text) {
            constexpr std::array kinds{"words", "number", "code"};
            return Object{
                {"kind", kinds.at(static_cast<std::size_t>(listing.columns.at(column).kind))},
                {"text", text}};
        };
        List header, rows;
        for (const Column& column : listing.columns)
            header.emplace_back(cell(header.size(), column.title));
        const std::size_t shown = std::min(listing.rows.size(), max_listed_rows);
        for (const auto& row : std::span(listing.rows).first(shown)) {
            List cells;
            for (const std::string& text : row)
                cells.emplace_back(cell(cells.size(), text));
            rows.emplace_back(Object{{"cells", cells}});
        }
        const std::string cut =
            fmt::format(": the first {} of {} rows", shown, listing.rows.size());
        return {
            {"listing", Object{{"title", listing.title + (shown < listing.rows.size() ? cut : "")},
                               {"folded", listing.folded},
                               {"header", header},
                               {"rows", rows}}}};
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

std::string render_html(const std::string& title, const std::vector<Section>& sections) {
    check_size(sections);
    PageFiller filler;
    List filled;
    for (const Section& section : sections)
        filled.emplace_back(filler.fill(section));
    kainjow::mustache::mustache page{std::string(page_template)};
    return page.render(Data(Object{
        {"title", title},
        {"version", PGCONTEND_VERSION},
        {"format", std::to_string(output_format)},
        {"has_contents", sections.size() > 1},
        {"sections", std::move(filled)},
    }));
}

}
