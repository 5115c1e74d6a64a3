#include "pgcontend/shmem/segment.hpp"

#include "pgcontend/config/input_error.hpp"

#include <boost/interprocess/mapped_region.hpp>
#include <boost/interprocess/shared_memory_object.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <optional>
#include <random>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace pgcontend {
namespace {

namespace ipc = boost::interprocess;
using File = ipc::shared_memory_object;

constexpr std::string_view directory = "/dev/shm/";
constexpr std::array<char, 12> magic{"PGCONTEND\x1a\n"};
constexpr std::uint32_t layout_version = 1;
constexpr std::size_t max_name_length = 63;
constexpr std::size_t max_manifest_bytes = std::size_t{16} << 20;

// The first three fields are the same in every layout version, so that any run can clean up after
// any other.
struct Header {
    std::array<char, magic.size()> mark = magic;
    std::uint32_t version = layout_version;
    std::array<char, max_name_length + 1> name{};
    std::int32_t postmaster_pid = 0;
    std::uint32_t published = 0;
    std::uint64_t manifest_bytes = 0; // The manifest follows the header.
    std::uint64_t body_offset = 0;
    std::uint64_t body_bytes = 0;
    std::uint64_t total_bytes = 0;
};

std::size_t round_up(std::size_t bytes, std::size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

[[noreturn]] void fail(int error, std::string_view action, std::string_view name) {
    throw std::system_error(error, std::generic_category(),
                            fmt::format("could not {} {}{}", action, directory, name));
}

void check_name(std::string_view name) {
    const auto allowed = [](unsigned char c) {
        return std::isalnum(c) || c == '.' || c == '_' || c == '-';
    };
    if (name.empty() || name.size() > max_name_length || name.front() == '.' ||
        !std::ranges::all_of(name, allowed))
        throw InputError(fmt::format("invalid segment name {:?}: use up to {} letters, digits, "
                                     "\"_\", \"-\" and \".\", and do not begin with \".\"",
                                     name, max_name_length));
}

int descriptor(const File& file) {
    return file.get_mapping_handle().handle;
}

struct stat status(const File& file) {
    struct stat result {};
    if (fstat(descriptor(file), &result) != 0) fail(errno, "examine", file.get_name());
    return result;
}

std::size_t file_bytes(const File& file) {
    return static_cast<std::size_t>(status(file).st_size);
}

std::optional<Header> read_header(const File& file) {
    Header header;
    if (pread(descriptor(file), &header, sizeof header, 0) != sizeof header || header.mark != magic)
        return std::nullopt;
    return header;
}

// Each is a lock on one byte. They are open file description locks, which other descriptors in
// the same process neither share nor drop.
enum class Role : off_t { postmaster, remover };

struct flock lock_of(Role role) {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    lock.l_start = static_cast<off_t>(role);
    lock.l_len = 1;
    return lock;
}

bool try_become(const File& file, Role role) {
    struct flock lock = lock_of(role);
    return fcntl(descriptor(file), F_OFD_SETLK, &lock) == 0;
}

bool has_postmaster(const File& file) {
    struct flock lock = lock_of(Role::postmaster);
    if (fcntl(descriptor(file), F_OFD_GETLK, &lock) != 0) fail(errno, "examine", file.get_name());
    return lock.l_type != F_UNLCK;
}

// Waits a while for a postmaster that is still starting.
std::optional<Header> read_published_header(const File& file) {
    for (int attempts_left = 1000;; --attempts_left) {
        const auto header = read_header(file);
        const bool settled = header && (header->published || header->version != layout_version);
        if (settled || attempts_left == 0 || !has_postmaster(file)) return header;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

// Once the file has been unlinked, its name may belong to a newer run.
bool unlink_if_linked(const File& file, const std::string& name) {
    struct stat current {};
    return fstat(descriptor(file), &current) == 0 && current.st_nlink > 0 &&
           File::remove(name.c_str());
}

enum class Kind { missing, foreign, stale, live };

// Another user's segment counts as foreign, and so does a copy that was saved under a new name.
Kind classify(const std::string& name, File& file) {
    struct stat entry {};
    if (lstat((std::string(directory) + name).c_str(), &entry) != 0) return Kind::missing;
    if (!S_ISREG(entry.st_mode) || entry.st_uid != geteuid() || name.size() > max_name_length)
        return Kind::foreign;
    try {
        file = File(ipc::open_only, name.c_str(), ipc::read_only);
    } catch (const ipc::interprocess_exception& error) {
        return error.get_native_error() == ENOENT ? Kind::missing : Kind::foreign;
    }
    const auto header = read_header(file);
    if (!header || std::memcmp(header->name.data(), name.c_str(), name.size() + 1) != 0)
        return Kind::foreign;
    return has_postmaster(file) ? Kind::live : Kind::stale;
}

bool remove_if_stale(const std::string& name) {
    File seen;
    if (classify(name, seen) != Kind::stale) return false;
    try {
        // Removers take turns, so that none unlinks a name that was reused after another's unlink.
        const File file(ipc::open_only, name.c_str(), ipc::read_write);
        return status(file).st_ino == status(seen).st_ino && try_become(file, Role::remover) &&
               unlink_if_linked(file, name);
    } catch (const ipc::interprocess_exception&) {
        return false;
    }
}

std::vector<std::string> names_where(const std::function<bool(const std::string&)>& test) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(directory))
        if (std::string name = entry.path().filename(); test(name)) names.push_back(name);
    std::ranges::sort(names);
    return names;
}

File create_file(const std::string& name) {
    // Another run may be in the middle of removing a stale file of this name, or of creating one.
    for (int attempts_left = 50;; --attempts_left) {
        try {
            return {ipc::create_only, name.c_str(), ipc::read_write, ipc::permissions(0600)};
        } catch (const ipc::interprocess_exception& error) {
            if (error.get_native_error() != EEXIST) fail(error.get_native_error(), "create", name);
        }
        if (File other; classify(name, other) == Kind::live)
            throw InputError(fmt::format(
                "segment \"{}\" belongs to a run that is still going; choose another --name",
                name));
        if (attempts_left == 0)
            throw InputError(fmt::format("{}{} exists and is not a segment of yours; choose "
                                         "another --name",
                                         directory, name));
        if (!remove_if_stale(name)) std::this_thread::sleep_for(std::chrono::milliseconds(4));
    }
}

[[noreturn]] void refuse_size(std::size_t bytes, std::string_view problem) {
    throw NoRoom(fmt::format("the segment needs {} MB, but {}", bytes >> 20, problem));
}

void check_room(const File& file, std::size_t bytes) {
    struct statvfs room {};
    if (fstatvfs(descriptor(file), &room) != 0) fail(errno, "examine", file.get_name());
    const std::size_t available = room.f_bavail * room.f_frsize;
    const bool limited = room.f_blocks != 0;
    if (limited && bytes > available)
        refuse_size(bytes, fmt::format("/dev/shm has room for {} MB", available >> 20));
}

void reserve(const File& file, std::size_t bytes) {
    int error = EINTR;
    while (error == EINTR)
        error = posix_fallocate(descriptor(file), 0, static_cast<off_t>(bytes));
    if (error == ENOSPC || error == ENOMEM || error == EFBIG)
        refuse_size(bytes, fmt::format("/dev/shm refused it ({})", std::strerror(error)));
    if (error != 0) fail(error, "reserve", file.get_name());
}

// Claims more addresses than it needs, maps the file over the aligned part, and returns the rest.
ipc::mapped_region map_aligned(const File& file, std::size_t bytes) {
    void* claim =
        mmap(nullptr, bytes + Segment::alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (claim == MAP_FAILED) fail(errno, "map", file.get_name());
    const auto address = reinterpret_cast<std::uintptr_t>(claim);
    const std::size_t before = round_up(address, Segment::alignment) - address;
    std::byte* start = static_cast<std::byte*>(claim) + before;
    if (before > 0) munmap(claim, before);
    munmap(start + bytes, Segment::alignment - before);
    return {file, ipc::read_write, 0, bytes, start, MAP_FIXED};
}

}

struct Segment::Parts {
    std::string name;
    Header header;
    // Holds the lock. A mapping keeps its file description open, in children too, so the mapping
    // is made from a second one.
    std::optional<File> owner;
    ipc::mapped_region region;
    std::size_t reserved_bytes = 0;

    ~Parts() {
        if (owner) unlink_if_linked(*owner, name);
    }
};

Segment::Segment(std::string name, std::string_view manifest, std::size_t body_bytes,
                 const Placement& place, std::size_t tail_bytes)
    : parts_(std::make_unique<Parts>()) {
    // Containers that share /dev/shm can have the same pid.
    if (name.empty()) name = fmt::format("pgcontend.{}.{:08x}", getpid(), std::random_device{}());
    check_name(name);
    parts_->name = name;

    Header& header = parts_->header;
    std::ranges::copy(name, header.name.begin());
    header.postmaster_pid = getpid();
    header.manifest_bytes = manifest.size();
    header.body_offset =
        round_up(sizeof header + manifest.size(), ipc::mapped_region::get_page_size());
    header.body_bytes = body_bytes;
    header.total_bytes = round_up(header.body_offset + body_bytes, alignment);
    parts_->reserved_bytes = round_up(header.body_offset + body_bytes - tail_bytes, alignment);

    const File& owner = parts_->owner.emplace(create_file(name));
    if (!try_become(owner, Role::postmaster)) fail(errno, "lock", name);
    check_room(owner, parts_->reserved_bytes);
    if (pwrite(descriptor(owner), &header, sizeof header, 0) != sizeof header)
        fail(errno, "write", name);

    parts_->region =
        map_aligned(File(ipc::open_only, name.c_str(), ipc::read_write), header.total_bytes);
    if (place) place(mapping());
    reserve(owner, parts_->reserved_bytes);
    if (ftruncate(descriptor(owner), static_cast<off_t>(header.total_bytes)) != 0)
        fail(errno, "extend", name);
    std::ranges::copy(std::as_bytes(std::span(manifest)), mapping().data() + sizeof header);
}

Segment::~Segment() = default;

const std::string& Segment::name() const {
    return parts_->name;
}

std::span<std::byte> Segment::mapping() const {
    return {static_cast<std::byte*>(parts_->region.get_address()), parts_->reserved_bytes};
}

std::span<std::byte> Segment::body() const {
    return {mapping().data() + parts_->header.body_offset, parts_->header.body_bytes};
}

bool Segment::is_whole() const {
    return file_bytes(*parts_->owner) >= parts_->header.total_bytes;
}

void Segment::publish() {
    auto* header = static_cast<Header*>(parts_->region.get_address());
    std::atomic_ref(header->published).store(1, std::memory_order_release);
}

void Segment::disown() {
    parts_->owner.reset();
}

struct SegmentView::Parts {
    File file;
    Header header;
    std::string manifest;
    ipc::mapped_region region;
};

SegmentView::SegmentView(const std::string& name) : parts_(std::make_unique<Parts>()) {
    check_name(name);
    const auto refusal = [&](std::string_view problem) {
        return InputError(fmt::format("{}{} {}", directory, name, problem));
    };

    std::error_code failure;
    const auto type =
        std::filesystem::symlink_status(std::string(directory) + name, failure).type();
    if (type == std::filesystem::file_type::not_found)
        throw InputError(fmt::format("there is no segment named \"{}\"", name));
    if (type != std::filesystem::file_type::regular) throw refusal("is not a pgcontend segment");
    File& file = parts_->file;
    try {
        file = File(ipc::open_only, name.c_str(), ipc::read_only);
    } catch (const ipc::interprocess_exception& error) {
        throw refusal(fmt::format("cannot be opened: {}", error.what()));
    }

    const auto found = read_published_header(file);
    if (!found)
        throw refusal(file_bytes(file) < sizeof(Header)
                          ? "is truncated, or is not a pgcontend segment"
                          : "is not a pgcontend segment");
    const Header& header = parts_->header = *found;
    if (header.version != layout_version)
        throw refusal(fmt::format("has layout version {}, and this program reads version {}",
                                  header.version, layout_version));
    if (!header.published && is_live()) throw refusal("is still being set up; try again");
    if (file_bytes(file) < header.total_bytes)
        throw refusal(fmt::format("is truncated: it has {} of {} bytes", file_bytes(file),
                                  header.total_bytes));
    if (header.manifest_bytes > max_manifest_bytes ||
        header.body_offset < sizeof header + header.manifest_bytes ||
        header.body_offset % ipc::mapped_region::get_page_size() != 0 ||
        header.body_offset > header.total_bytes ||
        header.body_bytes > header.total_bytes - header.body_offset)
        throw refusal("is damaged: its header has impossible offsets");
    if (!is_live())
        throw refusal(fmt::format("is stale: its postmaster (pid {}) has died, and the next run "
                                  "will remove it",
                                  header.postmaster_pid));

    parts_->region = ipc::mapped_region(file, ipc::read_only, 0, header.total_bytes);
    parts_->manifest.assign(static_cast<const char*>(parts_->region.get_address()) + sizeof header,
                            header.manifest_bytes);
}

SegmentView::~SegmentView() = default;

std::int32_t SegmentView::postmaster_pid() const {
    return parts_->header.postmaster_pid;
}

const std::string& SegmentView::manifest() const {
    return parts_->manifest;
}

std::span<const std::byte> SegmentView::body() const {
    const auto* start = static_cast<const std::byte*>(parts_->region.get_address());
    return {start + parts_->header.body_offset, parts_->header.body_bytes};
}

bool SegmentView::is_live() const {
    return has_postmaster(parts_->file);
}

std::vector<std::string> live_segments() {
    return names_where([](const std::string& name) {
        File file;
        return classify(name, file) == Kind::live;
    });
}

std::vector<std::string> remove_stale_segments() {
    return names_where(remove_if_stale);
}

}
