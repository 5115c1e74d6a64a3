// Results as a page of charts, as docs/report.md describes it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend::report {

struct Sources {
    std::vector<std::string> paths; // Of JSON or CSV files.
    std::function<void(std::string_view)> warn;
};

// Each reads the files and runs gnuplot. They throw an InputError for a file that they cannot draw,
// and std::runtime_error if gnuplot is missing or fails.

// One HTML file that needs nothing else.
std::string render_page(const Sources& sources, const std::string& title);

// That page's first chart, as an SVG file.
std::string render_first_chart(const Sources& sources);

// Both take the JSON of `diagnose`. If gnuplot fails, the page goes without its charts.
std::string render_diagnosis_text(const std::string& json);
std::string render_diagnosis_page(const std::string& json,
                                  const std::function<void(std::string_view)>& warn);

}
