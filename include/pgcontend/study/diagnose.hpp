// From a recording of a real server to what limits it and what would help. docs/diagnose.md has
// the method.
#pragma once

#include "pgcontend/observe/recording.hpp"
#include "pgcontend/output/json.hpp"
#include "pgcontend/study/advise.hpp"

namespace pgcontend::diagnosis {

// The server's settings that a recording should have.
std::vector<std::string> settings_to_record();

struct Request {
    std::optional<Machine> machine; // Without one, nothing is said that depends on the cores.
    bool is_managed = false;
    std::optional<double> growth;
    decltype(Question::on_progress) on_progress = {};
};

struct Diagnosis {
    std::string json; // A document of the kind "diagnosis", from which the text and page are made.
    // The traffic as it was rebuilt and fitted, for other commands.
    Workload workload;
    std::map<std::string, std::string> settings;
};

// The same recording and request give the same diagnosis. Throws InputError.
Diagnosis diagnose(const observe::Recording& recording, const Request& request);

// The file of samples. Reading throws an InputError that begins with `name`.
std::string write_samples(const observe::Recording& recording);
observe::Recording parse_samples(const std::string& text, const std::string& name);

// The folder that -o names.
class Folder {
public:
    explicit Folder(std::string path) : path_(std::move(path)) {}

    observe::Recording read() const;
    // Throws InputError unless saving can be expected to work, and to replace only our own files.
    void check_writable() const;
    // This comes first, since the rest can be made again and the samples cannot. It removes any
    // diagnosis of earlier ones.
    void save(const observe::Recording& recording) const;
    void save(const Diagnosis& diagnosis, const std::function<void(std::string_view)>& warn) const;

    std::string page() const;

private:
    std::string file(const char* name) const;

    std::string path_;
};

}
