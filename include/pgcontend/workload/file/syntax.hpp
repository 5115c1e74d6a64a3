// From text to directives: words, quotes, comments, {FIRST..LAST} ranges and `for` loops.
#pragma once

#include "pgcontend/config/text_file.hpp"
#include "pgcontend/workload/file/directive.hpp"

#include <functional>

namespace pgcontend::workload_file {

// Calls `visit` for each directive, and adds the file and line to the errors that it throws.
void for_each_directive(const std::vector<Line>& lines, std::string_view file,
                        const std::function<void(Directive&)>& visit);

// A word that reads back as `text`.
std::string literal(std::string_view text);

}
