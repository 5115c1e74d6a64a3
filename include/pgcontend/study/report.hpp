// Results as a page of charts, as docs/report.md describes it.
#pragma once

#include <string>
#include <vector>

namespace pgcontend::report {

// Each reads the JSON or CSV files at `paths`, and runs gnuplot. They throw an InputError for a
// file that they cannot draw, and std::runtime_error if gnuplot is missing or fails.

// One HTML file that needs nothing else.
std::string render_page(const std::vector<std::string>& paths, const std::string& title);

// That page's first chart, as an SVG file.
std::string render_first_chart(const std::vector<std::string>& paths);

}
