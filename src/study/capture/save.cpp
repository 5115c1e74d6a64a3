#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/input_error.hpp"
#include "pgcontend/study/capture.hpp"
#include "pgcontend/workload/workload_file.hpp"

#include <fmt/core.h>

#include <cstring>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

namespace pgcontend::capture {
namespace {

// A complete file under a temporary name, which is removed unless it is put in place.
class Draft {
public:
    explicit Draft(std::string path)
        : path_(std::move(path)), temporary_(fmt::format("{}.{}.tmp", path_, getpid())) {}
    ~Draft() { unlink(temporary_.c_str()); }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    void write(const std::string& text) const {
        std::FILE* const file = std::fopen(temporary_.c_str(), "wx");
        if (file == nullptr) fail();
        struct stat old {};
        const bool written =
            (stat(path_.c_str(), &old) != 0 || fchmod(fileno(file), old.st_mode & 0777) == 0) &&
            std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
            std::fflush(file) == 0 && fsync(fileno(file)) == 0;
        if (std::fclose(file) != 0 || !written) fail();
    }

    void put_in_place() const {
        if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
    }

private:
    [[noreturn]] void fail() const {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
    }

    std::string path_;
    std::string temporary_;
};

std::string as_comment(const std::string& text) {
    std::string comment;
    for (const Line& line : split_lines(text, "the report"))
        comment += "# " + line.text + '\n';
    return comment;
}

}

void check_destination(const std::string& path) {
    for (const std::string& file : {path, path + ".conf"})
        if (struct stat old{};
            path.empty() || (stat(file.c_str(), &old) == 0 && !S_ISREG(old.st_mode)))
            throw InputError(fmt::format("\"{}\" is not a regular file; give -o another", file));
    const std::string folder = path.substr(0, path.rfind('/') + 1) + '.';
    if (access(folder.c_str(), W_OK) != 0)
        throw InputError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

void save(const Capture& capture, const std::string& path) {
    std::string conf = fmt::format("format = {}\nworkload_file = {}\n", conf_format,
                                   conf_literal(path.substr(path.rfind('/') + 1)));
    for (const auto& [key, value] : capture.settings)
        conf += fmt::format("{} = {}\n", key, conf_literal(value));
    std::string text = write_workload(capture.workload);
    text.insert(text.find("\n\n") + 1, '\n' + as_comment(capture.report));

    const Draft workload_draft(path), conf_draft(path + ".conf");
    workload_draft.write(text);
    conf_draft.write(conf);
    workload_draft.put_in_place();
    conf_draft.put_in_place();
}

}
