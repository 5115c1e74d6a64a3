#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/draft.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/study/capture.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace pgcontend::capture {
namespace {

std::string as_comment(const std::string& text) {
    std::string comment;
    for (const Line& line : split_lines(text, "the report"))
        comment += "# " + line.text + '\n';
    return comment;
}

std::string workload_line(const std::string& path) {
    return "workload_file = " + conf_literal(path.substr(path.rfind('/') + 1));
}

// The user names only the workload file, and may not think of settings that share its name.
bool would_replace_other_settings(const std::string& path) {
    if (std::filesystem::exists(path) || !std::filesystem::exists(path + ".conf")) return false;
    return std::ranges::count(read_lines(path + ".conf"), workload_line(path), &Line::text) == 0;
}

}

void check_destination(const std::string& path, const Request& request) {
    std::vector inputs{request.statements_csv, request.parameters_csv, request.locks_csv};
    for (const std::string& script : request.scripts)
        inputs.push_back(without_weight(script));
    check_writable(path, inputs);
    check_writable(path + ".conf", inputs);
    if (would_replace_other_settings(path))
        throw InputError(fmt::format("the settings would replace {0}.conf, which is not from a "
                                     "capture; give -o another name, such as {0}.workload",
                                     path));
}

void save(const Capture& capture, const std::string& path) {
    std::string conf = fmt::format("format = {}\n{}\n", conf_format, workload_line(path));
    for (const auto& [key, value] : capture.settings)
        conf += fmt::format("{} = {}\n", key, conf_literal(value));
    std::string text = write_workload(capture.workload);
    text.insert(text.find("\n\n") + 1, '\n' + as_comment(capture.report));

    const Draft workload_draft(path, text), conf_draft(path + ".conf", conf);
    workload_draft.put_in_place();
    conf_draft.put_in_place();
}

}
