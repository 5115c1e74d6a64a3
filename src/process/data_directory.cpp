#include "pgcontend/process/data_directory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace pgcontend {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view name_template = "pgcontend-files.XXXXXX";
constexpr std::string_view name_prefix = name_template.substr(0, name_template.find('X'));

// Further relations share these files, each through its own descriptor, so that a large schema
// starts as fast as a small one.
constexpr std::uint32_t max_files = 4096;

std::string file_name(std::uint32_t relation) {
    return std::to_string(relation % max_files);
}

std::bitset<max_files> files_needed(const Workload& workload) {
    std::bitset<max_files> needed;
    for (const Transaction& transaction : workload.transactions)
        for (const Step& step : transaction.steps)
            if (const auto* seek = std::get_if<step::Seek>(&step))
                for (std::uint32_t i = 0; i < std::min(seek->relation.count, max_files); ++i)
                    needed.set((seek->relation.first + i) % max_files);
    return needed;
}

std::string temporary_folder() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

int open_folder(const char* path) {
    return ::open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// A lock ends with the last process of its run, however that ends.
void remove_abandoned_in(const std::string& parent) {
    std::error_code error;
    for (fs::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (!name.starts_with(name_prefix) || name.size() != name_template.size()) continue;
        const int folder = open_folder(entry->path().c_str());
        if (folder < 0) continue;
        struct stat status {};
        if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
            flock(folder, LOCK_EX | LOCK_NB) == 0)
            fs::remove_all(entry->path(), error);
        close(folder);
    }
}

[[noreturn]] void fail_to_create(const std::string& parent) {
    const int error = errno;
    throw std::runtime_error(fmt::format(
        "could not create relation files in {}: {}; set TMPDIR to a folder with room for them",
        parent, std::generic_category().message(error)));
}

}

DataDirectory::DataDirectory(const Settings& settings, const Workload& workload)
    : limit_(DescriptorLimit::of(settings)) {
    const std::string parent = temporary_folder();
    remove_abandoned_in(parent);
    const auto needed = files_needed(workload);
    if (needed.none()) return;
    try {
        create(parent);
        limit_ = DescriptorLimit::of_this_process(settings);
        for (std::uint32_t file = 0; file < max_files; ++file)
            if (needed[file] &&
                mknodat(descriptor_, file_name(file).c_str(), S_IFREG | 0600, 0) != 0)
                fail_to_create(parent);
    } catch (...) {
        remove();
        throw;
    }
}

void DataDirectory::remove_abandoned() {
    remove_abandoned_in(temporary_folder());
}

int DataDirectory::open(std::uint32_t relation) const {
    const int file = openat(descriptor_, file_name(relation).c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) {
        const int error = errno;
        throw std::system_error(error, std::generic_category(),
                                fmt::format("could not open {}/{}", path_, file_name(relation)));
    }
    return file;
}

// Until it is locked, another run may take the new folder for abandoned; then we make another.
void DataDirectory::create(const std::string& parent) {
    for (struct stat status{}; status.st_nlink == 0;) {
        remove();
        std::string path = fmt::format("{}/{}", parent, name_template);
        if (mkdtemp(path.data()) == nullptr) fail_to_create(parent);
        path_ = path;
        descriptor_ = open_folder(path_.c_str());
        if (descriptor_ < 0 && errno == ENOENT) continue;
        if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0 || fstat(descriptor_, &status) != 0)
            fail_to_create(parent);
    }
}

void DataDirectory::remove() {
    std::error_code ignored;
    // An empty folder goes without a descriptor, of which there may be none to spare.
    if (!path_.empty() && !fs::remove(path_, ignored)) fs::remove_all(path_, ignored);
    if (descriptor_ >= 0) close(descriptor_);
    path_.clear();
    descriptor_ = -1;
}

}
