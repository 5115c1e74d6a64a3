#include "gnuplot.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <kainjow/mustache.hpp>
#include <pstreams/pstream.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace pgcontend::output {
namespace {

using boost::locale::conv::utf_to_utf;

constexpr std::string_view stand_in_mark = "pgc";

std::string read_all(std::istream& stream) {
    std::ostringstream text;
    text << stream.rdbuf();
    return text.str();
}

// The picture comes only after the whole script, so the pipes cannot both be full.
std::string output_of(const std::string& script) {
    using redi::pstreams;
    redi::pstream gnuplot("gnuplot", {"gnuplot", "--default-settings", "/dev/stdin"},
                          pstreams::pstdin | pstreams::pstdout | pstreams::pstderr);
    if (!gnuplot.is_open())
        throw std::runtime_error(fmt::format("cannot run gnuplot, which draws the charts: {}; "
                                             "install it (on Debian, gnuplot-nox)",
                                             std::strerror(gnuplot.rdbuf()->error())));
    gnuplot << script << redi::peof;
    gnuplot.clear();
    std::string picture = read_all(gnuplot.out());
    const std::string complaints = read_all(gnuplot.err());
    gnuplot.close();
    if (gnuplot.rdbuf()->status() != 0 || picture.find("</svg>") == std::string::npos)
        throw std::runtime_error("gnuplot could not draw a chart; it must be 5.2 or later\n" +
                                 complaints);
    return picture.substr(picture.find("<svg"));
}

// A browser shows these, "Gnuplot" and "gnuplot_plot_1", wherever the pointer rests.
void remove_tooltips(std::string& picture) {
    boost::replace_all(picture, "<title>", "<desc>");
    boost::replace_all(picture, "</title>", "</desc>");
}

// The pictures of a page share one space of ids.
void prefix_ids(std::string& picture, std::string_view prefix) {
    for (const char* before : {" id='", " id=\"", "href='#", "href=\"#", "url(#"})
        boost::replace_all(picture, before, fmt::format("{}{}", before, prefix));
}

}

std::string Gnuplot::stand_in(std::u32string_view text) {
    texts_.push_back(utf_to_utf<char>(std::u32string(text)));
    return fmt::format("{:_<{}}", fmt::format("{}{}_", stand_in_mark, texts_.size() - 1),
                       text.size());
}

std::string Gnuplot::quote(std::string_view text, std::size_t width, std::size_t lines) {
    std::u32string rest = utf_to_utf<char32_t>(std::string(text));
    // XML has no way to write these.
    std::ranges::replace_if(
        rest, [](char32_t c) { return c < U' ' || c == U'\ufffe' || c == U'\uffff'; }, U' ');

    std::string quoted = "\"";
    for (; lines > 1 && rest.size() > width; --lines) {
        const std::size_t end = std::min(rest.rfind(U' ', width), width - 1) + 1;
        quoted += stand_in(rest.substr(0, rest[end - 1] == U' ' ? end - 1 : end)) + "\\n";
        rest.erase(0, end);
    }
    // Labels often differ only in their last value.
    if (rest.size() > width) rest.replace(width / 2, rest.size() - width + 3, U" \u2026 ");
    return quoted + (rest.empty() ? "" : stand_in(rest)) + '"';
}

std::string Gnuplot::data(const std::string& rows) {
    std::string name = fmt::format("$data{}", ++blocks_);
    line("{} << END\n{}END", name, rows);
    return name;
}

std::string Gnuplot::restore_texts(std::string_view picture) const {
    std::string restored;
    for (std::size_t mark = 0; (mark = picture.find(stand_in_mark)) != std::string_view::npos;) {
        restored += picture.substr(0, mark);
        picture.remove_prefix(mark + stand_in_mark.size());
        std::size_t index = texts_.size();
        std::from_chars(picture.begin(), picture.end(), index);
        restored += kainjow::mustache::html_escape(texts_.at(index));
        picture.remove_prefix(picture.find_first_not_of('_', picture.find('_')));
    }
    return restored += picture;
}

std::string Gnuplot::run(std::string_view id_prefix) const {
    std::string picture = output_of(script_);
    remove_tooltips(picture);
    prefix_ids(picture, id_prefix);
    return restore_texts(picture);
}

}
