#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/draft.hpp"
#include "pgcontend/study/capture.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "script.hpp"

#include <fmt/core.h>

namespace pgcontend::capture {
namespace {

std::string as_comment(const std::string& text) {
    std::string comment;
    for (const Line& line : split_lines(text, "the report"))
        comment += "# " + line.text + '\n';
    return comment;
}

}

void check_destination(const std::string& path, const Request& request) {
    std::vector inputs{request.statements_csv, request.parameters_csv, request.locks_csv};
    for (const std::string& script : request.scripts)
        inputs.push_back(without_weight(script));
    check_writable(path, inputs);
    check_writable(path + ".conf", inputs);
}

void save(const Capture& capture, const std::string& path) {
    std::string conf = fmt::format("format = {}\nworkload_file = {}\n", conf_format,
                                   conf_literal(path.substr(path.rfind('/') + 1)));
    for (const auto& [key, value] : capture.settings)
        conf += fmt::format("{} = {}\n", key, conf_literal(value));
    std::string text = write_workload(capture.workload);
    text.insert(text.find("\n\n") + 1, '\n' + as_comment(capture.report));

    const Draft workload_draft(path, text), conf_draft(path + ".conf", conf);
    workload_draft.put_in_place();
    conf_draft.put_in_place();
}

}
