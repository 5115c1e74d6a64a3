#include "conf.hpp"
#include "pgcontend/config/draft.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/server/interrupts.hpp"
#include "pgcontend/study/capture.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "script.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace pgcontend::capture {
namespace {

std::string as_comment(const std::string& text) {
    std::string comment;
    for (const Line& line : split_lines(text, "the report"))
        comment += "# " + line.text + '\n';
    return comment;
}

std::string name_of(const std::string& path) {
    return path.substr(path.rfind('/') + 1);
}

bool has_content(const std::string& path) {
    return std::filesystem::exists(path) && std::filesystem::file_size(path) > 0;
}

void check_is_workload(const std::string& path) {
    try {
        read_workload(path);
    } catch (const InputError&) {
        throw InputError(fmt::format(
            "{} exists and does not read as a workload; remove it, or give -o another name", path));
    }
}

}

void check_destination(const std::string& path, const Request& request) {
    std::vector inputs{request.statements_csv, request.parameters_csv, request.locks_csv};
    for (const std::string& script : request.scripts)
        inputs.push_back(without_weight(script));
    const std::string conf = path + ".conf";
    check_writable(path, inputs);
    check_writable(conf, inputs);
    if (has_content(path)) check_is_workload(path);
    // The user names only the workload file, and may not think of settings that share its name.
    if (has_content(conf) && !is_captured_conf(read_lines(conf), name_of(path)))
        throw InputError(fmt::format("the settings would replace {0}.conf, which is not from a "
                                     "capture; give -o another name, such as {0}.workload",
                                     path));
}

void save(const Capture& capture, const std::string& path, const Request& request) {
    const std::string conf_path = path + ".conf";
    const Conf conf =
        updated_conf(has_content(conf_path) ? read_lines(conf_path) : std::vector<Line>{},
                     name_of(path), capture.settings);
    std::string text = write_workload(capture.workload);
    text.insert(text.find("\n\n") + 1, '\n' + as_comment(capture.report));

    const server::HeldInterrupts held;
    const Draft workload_draft(path, text), conf_draft(conf_path, conf.text);
    server::check_for_interrupts();
    workload_draft.put_in_place();
    conf_draft.put_in_place();
    for (const std::string& notice : conf.notices)
        request.warn(fmt::format("{}: {}", conf_path, notice));
}

}
