#include "names.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/shmem/segment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <random>
#include <system_error>
#include <thread>

#include <unistd.h>

namespace pgcontend {
namespace {

// No segment's name may begin with a dot.
constexpr std::string_view draft_prefix = ".pgcontend-draft";

// Containers that share /dev/shm can have the same pid.
std::string unique_name(std::string_view prefix) {
    return fmt::format("{}.{}.{:08x}", prefix, getpid(), std::random_device{}());
}

bool is_draft(std::string_view name) {
    return name.starts_with(draft_prefix);
}

// This user's segment or draft. A copy that was saved under a new name is neither.
std::optional<SegmentFile> open_own(const std::string& name) {
    struct stat entry {};
    if (lstat(segment_path(name).c_str(), &entry) != 0 || !S_ISREG(entry.st_mode) ||
        entry.st_uid != geteuid() || name.size() > SegmentHeader::max_name_length)
        return std::nullopt;
    try {
        SegmentFile file(name, ipc::read_only);
        const auto header = file.read_header();
        if (is_draft(name) ||
            (header && std::memcmp(header->name.data(), name.c_str(), name.size() + 1) == 0))
            return file;
        return std::nullopt;
    } catch (const std::system_error&) {
        return std::nullopt;
    }
}

bool is_live(const std::string& name) {
    const std::optional<SegmentFile> file = open_own(name);
    return file && !is_draft(name) && file->has_postmaster();
}

bool remove_if_stale(const std::string& name) {
    const std::optional<SegmentFile> seen = open_own(name);
    if (!seen || seen->has_postmaster()) return false;
    try {
        // Removers take turns, so that none unlinks a name that was reused after another's unlink.
        const SegmentFile file(name, ipc::read_write);
        return file.status().st_ino == seen->status().st_ino &&
               file.try_become(SegmentFile::Role::remover) && file.unlink();
    } catch (const std::system_error&) {
        return false;
    }
}

std::vector<std::string> names_where(bool (*test)(const std::string&)) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(segment_directory))
        if (std::string name = entry.path().filename(); test(name)) names.push_back(name);
    std::ranges::sort(names);
    return names;
}

}

std::string unique_segment_name() {
    return unique_name("pgcontend");
}

std::string unique_draft_name() {
    return unique_name(draft_prefix);
}

bool claim_name(SegmentFile& draft, const std::string& name) {
    // Another run may be in the middle of removing a stale file of this name.
    for (int attempts_left = 50;; --attempts_left) {
        const int error = draft.rename(name);
        if (error == 0 || error == ENOENT) return error == 0;
        if (error != EEXIST) draft.fail(error, "rename");
        if (is_live(name))
            throw InputError(fmt::format(
                "segment \"{}\" belongs to a run that is still going; choose another --name",
                name));
        if (attempts_left == 0)
            throw InputError(
                fmt::format("{} exists and is not a segment of yours; choose another --name",
                            segment_path(name)));
        if (!remove_if_stale(name)) std::this_thread::sleep_for(std::chrono::milliseconds(4));
    }
}

std::vector<std::string> live_segments() {
    return names_where(is_live);
}

std::vector<std::string> remove_stale_segments() {
    std::vector<std::string> removed = names_where(remove_if_stale);
    std::erase_if(removed, is_draft);
    return removed;
}

}
