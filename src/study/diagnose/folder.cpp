#include "../capture/conf.hpp"
#include "pgcontend/config/draft.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/server/interrupts.hpp"
#include "pgcontend/study/diagnose.hpp"
#include "pgcontend/study/report.hpp"
#include "pgcontend/workload/workload_file.hpp"
#include "replica.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <list>

namespace pgcontend::diagnosis {
namespace {

namespace fs = std::filesystem;

constexpr const char* samples_name = "samples.json";
constexpr const char* conf_name = "traffic.conf";
constexpr const char* json_name = "diagnosis.json";
constexpr const char* page_name = "diagnosis.html";

}

std::string Folder::file(const char* name) const {
    return (fs::path(path_) / name).string();
}

std::string Folder::page() const {
    return file(page_name);
}

Recording Folder::read() const {
    // It may be a mistyped URI, with a password in it.
    if (!fs::exists(path_))
        throw InputError("there is no such folder; give one that -o saved, or a connection such as "
                         "dbname=shop or postgresql://HOST/shop");
    if (!fs::exists(file(samples_name)))
        throw InputError(fmt::format("{} has no {}; give a folder that -o saved, or a connection "
                                     "such as dbname=shop",
                                     path_, samples_name));
    std::string text;
    for (const Line& line : read_lines(file(samples_name)))
        text += line.text + '\n';
    return parse_samples(text, file(samples_name));
}

void Folder::check_writable() const {
    if (!fs::exists(path_)) {
        const fs::path folder(path_);
        return pgcontend::check_writable(
            folder.has_filename() ? path_ : folder.parent_path().string(), {});
    }
    if (!fs::is_directory(path_)) throw InputError(path_ + " is a file; give -o a folder");
    pgcontend::check_writable(file(samples_name), {});
    const bool is_ours =
        fs::exists(file(samples_name)) &&
        read_bytes(file(samples_name)).substr(0, 80).find("\"samples\"") != std::string::npos;
    if (is_ours) return;
    for (const char* name : {samples_name, workload_file_name, conf_name, json_name, page_name})
        if (fs::exists(file(name)))
            throw InputError(
                fmt::format("{} is not from pgcontend diagnose, and would be replaced; "
                            "give -o another folder",
                            file(name)));
}

void Folder::save(const Recording& recording) const {
    const std::string text = write_samples(recording);
    const server::HeldInterrupts held;
    fs::create_directory(path_);
    const Draft draft(file(samples_name), text);
    // The settings stay, since they may have been edited.
    for (const char* name : {workload_file_name, json_name, page_name})
        fs::remove(file(name));
    draft.put_in_place();
}

void Folder::save(const Diagnosis& diagnosis,
                  const std::function<void(std::string_view)>& warn) const {
    Variables captured = diagnosis.settings;
    captured.erase("workload_file");
    const capture::Conf conf = capture::updated_conf(
        fs::exists(file(conf_name)) ? read_lines(file(conf_name)) : std::vector<Line>{},
        workload_file_name, captured);
    const std::string page = report::render_diagnosis_page(diagnosis.json, warn);

    const server::HeldInterrupts held;
    std::list<Draft> drafts;
    drafts.emplace_back(file(workload_file_name), write_workload(diagnosis.workload));
    drafts.emplace_back(file(conf_name), conf.text);
    drafts.emplace_back(file(json_name), diagnosis.json);
    drafts.emplace_back(file(page_name), page);
    for (const Draft& draft : drafts)
        draft.put_in_place();
    for (const std::string& notice : conf.notices)
        warn(fmt::format("{}: {}", file(conf_name), notice));
}

}
