#include "pgcontend/config/draft.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include <sys/stat.h>
#include <unistd.h>

namespace pgcontend {

Draft::Draft(std::string path, std::string_view text)
    : path_(std::move(path)), temporary_(fmt::format("{}.{}.tmp", path_, getpid())) {
    if (!write(text)) fail();
}

Draft::~Draft() {
    unlink(temporary_.c_str());
}

bool Draft::write(std::string_view text) const {
    std::FILE* const file = std::fopen(temporary_.c_str(), "wx");
    if (file == nullptr) return false;
    struct stat old {};
    const bool written =
        (stat(path_.c_str(), &old) != 0 || fchmod(fileno(file), old.st_mode & 0777) == 0) &&
        std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0 &&
        fsync(fileno(file)) == 0;
    return std::fclose(file) == 0 && written;
}

void Draft::put_in_place() const {
    if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
}

void Draft::fail() const {
    const int cause = errno;
    unlink(temporary_.c_str());
    throw std::system_error(cause, std::generic_category(), "cannot write " + path_);
}

void check_writable(const std::string& path, const std::vector<std::string>& inputs) {
    for (const std::string& input : inputs)
        if (std::error_code missing; std::filesystem::equivalent(input, path, missing))
            throw InputError(input + " is to be read, so it cannot be the output; give -o another");
    if (struct stat old{}; path.empty() || (stat(path.c_str(), &old) == 0 && !S_ISREG(old.st_mode)))
        throw InputError(fmt::format("\"{}\" is not a regular file; give -o another", path));
    const std::string folder = path.substr(0, path.rfind('/') + 1) + '.';
    if (access(folder.c_str(), W_OK) != 0)
        throw InputError(fmt::format("cannot write {}: {}", path, std::strerror(errno)));
}

}
