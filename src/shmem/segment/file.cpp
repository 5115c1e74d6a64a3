#include "file.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

namespace pgcontend {
namespace {

struct flock lock_of(SegmentFile::Role role) {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    lock.l_start = static_cast<off_t>(role);
    lock.l_len = 1;
    return lock;
}

}

void check_segment_name(std::string_view name) {
    const auto allowed = [](unsigned char c) {
        return std::isalnum(c) || c == '.' || c == '_' || c == '-';
    };
    if (name.empty() || name.size() > SegmentHeader::max_name_length || name.front() == '.' ||
        !std::ranges::all_of(name, allowed))
        throw InputError(fmt::format("invalid segment name {:?}: use up to {} letters, digits, "
                                     "\"_\", \"-\" and \".\", and do not begin with \".\"",
                                     name, SegmentHeader::max_name_length));
}

std::string segment_path(std::string_view name) {
    return std::string(segment_directory).append(name);
}

SegmentFile::SegmentFile(ipc::create_only_t, std::string name) : name_(std::move(name)) {
    try {
        object_ = {ipc::create_only, name_.c_str(), ipc::read_write, ipc::permissions(0600)};
    } catch (const ipc::interprocess_exception& error) {
        fail(error.get_native_error(), "create");
    }
}

SegmentFile::SegmentFile(std::string name, ipc::mode_t mode) : name_(std::move(name)) {
    try {
        object_ = {ipc::open_only, name_.c_str(), mode};
    } catch (const ipc::interprocess_exception& error) {
        fail(error.get_native_error(), "open");
    }
}

struct stat SegmentFile::status() const {
    struct stat result {};
    if (fstat(descriptor(), &result) != 0) fail(errno, "examine");
    return result;
}

std::optional<SegmentHeader> SegmentFile::read_header() const {
    SegmentHeader header;
    if (pread(descriptor(), &header, sizeof header, 0) != sizeof header ||
        header.mark != SegmentHeader::magic)
        return std::nullopt;
    return header;
}

void SegmentFile::write_header(const SegmentHeader& header) const {
    if (pwrite(descriptor(), &header, sizeof header, 0) != sizeof header) fail(errno, "write");
}

bool SegmentFile::try_become(Role role) const {
    struct flock lock = lock_of(role);
    return fcntl(descriptor(), F_OFD_SETLK, &lock) == 0;
}

bool SegmentFile::has_postmaster() const {
    struct flock lock = lock_of(Role::postmaster);
    if (fcntl(descriptor(), F_OFD_GETLK, &lock) != 0) fail(errno, "examine");
    return lock.l_type != F_UNLCK;
}

int SegmentFile::rename(const std::string& name) {
    const std::string from = segment_path(name_);
    const std::string to = segment_path(name);
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) != 0)
        return errno;
    name_ = name;
    return 0;
}

bool SegmentFile::unlink() const {
    struct stat current {};
    return fstat(descriptor(), &current) == 0 && current.st_nlink > 0 &&
           ipc::shared_memory_object::remove(name_.c_str());
}

void SegmentFile::fail(int error, std::string_view action) const {
    throw std::system_error(error, std::generic_category(),
                            fmt::format("could not {} {}", action, segment_path(name_)));
}

}
