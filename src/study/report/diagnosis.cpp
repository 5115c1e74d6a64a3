// A diagnosis for a terminal and as a page. Both have the same sections.
#include "pgcontend/config/words.hpp"
#include "pgcontend/study/report.hpp"
#include "sections.hpp"

#include <fmt/format.h>

#include <sstream>

namespace pgcontend::report {
namespace {

constexpr std::size_t terminal_width = 100;
constexpr std::size_t most_lines_listed = 12;

Json parsed(const std::string& json) {
    std::istringstream stream(json);
    return Json::read(stream, "the diagnosis");
}

std::string indented(const std::string& text) {
    return wrapped(printable(text), terminal_width, 2, 2);
}

// Its lines are not broken, so that they can be pasted.
std::string listed(const Listing& listing) {
    std::string text;
    std::istringstream lines(listing.text);
    std::size_t count = 0;
    for (std::string line; std::getline(lines, line);)
        if (++count <= most_lines_listed) text += "      " + printable(line) + '\n';
    if (count > most_lines_listed)
        text += fmt::format("      -- and {} more lines, which --json has\n",
                            count - most_lines_listed);
    return text;
}

std::string as_text(const Section& section) {
    std::string text;
    for (const std::string& paragraph : section.paragraphs)
        text += indented(paragraph);
    for (const auto& block : section.blocks) {
        if (const auto* remark = std::get_if<Remark>(&block)) text += indented(remark->text);
        if (const auto* listing = std::get_if<Listing>(&block)) text += listed(*listing);
        if (const auto* table = std::get_if<Table>(&block);
            table != nullptr && !table->rows.empty() && !table->folded)
            text += render_text(Table{"", table->columns, table->rows}, "    ");
    }
    for (const std::string& caution : section.cautions)
        text += indented(caution);
    return text.empty() ? "" : fmt::format("\n{}\n{}", printable(section.title), text);
}

}

std::string render_diagnosis_text(const std::string& json) {
    const Json document = parsed(json);
    const std::string place = "the diagnosis";
    const Field diagnosis(document, place);

    std::string text = blocking_trees(diagnosis, true);
    const bool has_shown_trees = !text.empty();
    if (has_shown_trees) text += '\n';
    for (const Answer& answer : diagnosis_answers(diagnosis))
        text += fmt::format("{:<11}{}\n", answer.question + ':', printable(answer.text));
    for (const Section& section : diagnosis_sections(diagnosis))
        if (!has_shown_trees || section.title != blocking_title) text += as_text(section);
    return text;
}

std::string render_diagnosis_page(const std::string& json,
                                  const std::function<void(std::string_view)>& warn) {
    const Json document = parsed(json);
    const std::string place = "the diagnosis";
    const Field diagnosis(document, place);

    std::vector<Section> sections = diagnosis_sections(diagnosis);
    const auto page = [&] {
        return render_html(diagnosis["summary"]["headline"].text(), sections,
                           diagnosis_answers(diagnosis));
    };
    try {
        return page();
    } catch (const std::runtime_error& error) {
        warn(fmt::format("the page has no charts: {}", error.what()));
    }
    for (Section& section : sections)
        std::erase_if(section.blocks,
                      [](const auto& block) { return std::holds_alternative<Chart>(block); });
    return page();
}

}
