// A settings file, and the other files that PostgreSQL would read with it.
#include "presets.hpp"

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/load.hpp"
#include "pgcontend/config/server_parameters.hpp"
#include "pgcontend/config/words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include <unistd.h>

namespace pgcontend {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_include_depth = 10; // PostgreSQL's CONF_FILE_MAX_DEPTH.
constexpr std::size_t max_conf_files = 10'000;

bool is_named(const std::string& path, std::string_view name) {
    return fs::path(path).filename() == name;
}

bool is_missing(const std::string& path) {
    return access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

// As GetConfFilesInDir does: the *.conf that are not hidden, in the order of their bytes.
std::vector<std::string> conf_files_in(const std::string& folder) {
    std::vector<std::string> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        const std::string name = entry.path().filename();
        if (std::error_code unread;
            name.ends_with(".conf") && !name.starts_with('.') && !entry.is_directory(unread))
            files.push_back(entry.path());
    }
    if (error)
        throw InputError(fmt::format("{}: cannot read the directory: {}; check the path", folder,
                                     error.message()));
    std::ranges::sort(files);
    return files;
}

// PostgreSQL reads a few numbers differently from format 1: 010 is 8, and 1500us is 2ms.
bool is_a_servers(const std::vector<Line>& lines, const std::vector<Assignment>& assignments,
                  bool is_included) {
    const bool states_format = std::ranges::any_of(lines, [](const Line& line) {
        const auto assignment = parse_conf_line(line.text, "");
        return assignment && assignment->key == "format";
    });
    return !states_format &&
           (is_included || std::ranges::any_of(assignments, is_unsimulated, &Assignment::key));
}

class ConfReader {
public:
    explicit ConfReader(Warn warn) : warn_(warn) {}

    void read(const std::string& path) {
        const std::vector<Line> lines = read_lines(path);
        count(path, lines);
        std::vector<Assignment> own = parse_conf(lines, path);
        const bool is_servers = is_a_servers(
            lines, own, !open_files_.empty() || is_named(path, "postgresql.auto.conf"));

        open_files_.push_back(path);
        for (Assignment& line : own) {
            if (line.key == "include" || line.key == "include_if_exists" ||
                line.key == "include_dir") {
                include(line);
                continue;
            }
            if (line.key == "workload_file") line.value = path_beside(path, line.value);
            if (is_servers) line.value = as_postgres_reads(line);
            assignments.push_back(std::move(line));
        }
        if (is_named(path, "postgresql.conf") &&
            std::ranges::any_of(assignments, is_unsimulated, &Assignment::key))
            read_data_directory(path);
        open_files_.pop_back();
    }

    std::vector<Assignment> assignments;

private:
    // Ten levels of files that each include the next ten times would otherwise never end.
    void count(const std::string& path, const std::vector<Line>& lines) {
        lines_ += lines.size();
        for (const Line& line : lines)
            bytes_ += line.text.size();
        if (++files_ > max_conf_files || lines_ > max_text_lines || bytes_ > max_text_bytes)
            throw InputError(fmt::format("{}: the included files pass the limit of {} files, {} "
                                         "lines or {}MB in all; include fewer",
                                         path, max_conf_files, max_text_lines,
                                         max_text_bytes >> 20));
    }

    void include(const Assignment& line) {
        if (trimmed(line.value).empty())
            throw InputError(
                fmt::format("{}: {} names nothing; give it a path", line.origin, line.key));
        const std::string path =
            fs::path(path_beside(open_files_.back(), line.value)).lexically_normal();
        if (line.key == "include_dir") {
            for (const std::string& file :
                 blaming(line.origin, [&] { return conf_files_in(path); }))
                include_file(line, file);
        } else if (line.key == "include" || !is_missing(path)) {
            include_file(line, path);
        }
    }

    void include_file(const Assignment& line, const std::string& path) {
        for (const std::string& open : open_files_)
            if (std::error_code missing; fs::equivalent(open, path, missing))
                throw InputError(fmt::format("{}: {} would include itself; remove this line",
                                             line.origin, path));
        if (open_files_.size() > max_include_depth)
            throw InputError(fmt::format("{}: includes nest more than {} deep; include {} from a "
                                         "file nearer the top",
                                         line.origin, max_include_depth, path));
        if (access(path.c_str(), R_OK) != 0) // Only then is the mistake on this line.
            blaming(line.origin, [&] { return read_lines(path); });
        read(path);
    }

    // What ALTER SYSTEM set wins over postgresql.conf, and the server's release is the default.
    void read_data_directory(const std::string& conf) {
        std::string folder = path_beside(conf, ".");
        for (const Assignment& line : assignments)
            if (line.key == "data_directory") folder = line.value;
        std::erase_if(assignments, [](const auto& line) { return line.key == "data_directory"; });

        const std::string altered = (fs::path(folder) / "postgresql.auto.conf").lexically_normal();
        if (access(altered.c_str(), R_OK) == 0)
            include_file({.key = "include", .value = altered, .origin = conf}, altered);
        else if (warn_ != nullptr)
            warn_(fmt::format("cannot read {}, so what ALTER SYSTEM set is missing", altered));

        const std::string version = (fs::path(folder) / "PG_VERSION").lexically_normal();
        if (access(version.c_str(), R_OK) != 0) return;
        for (const Line& line : read_lines(version))
            if (const std::string design = "pg" + line.text;
                std::ranges::count(design_presets(), design, &DesignPreset::name) != 0)
                assignments.insert(assignments.begin(), {"design", design, version + ":1"});
    }

    Warn warn_;
    std::vector<std::string> open_files_; // Each includes the next.
    std::size_t files_ = 0;
    std::size_t lines_ = 0;
    std::size_t bytes_ = 0;
};

}

std::vector<Assignment> read_conf(const std::string& path, Warn warn) {
    ConfReader reader(warn);
    reader.read(path);
    return std::move(reader.assignments);
}

}
