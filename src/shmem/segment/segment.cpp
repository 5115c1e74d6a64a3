#include "pgcontend/shmem/segment.hpp"

#include "names.hpp"

#include "pgcontend/shmem/layout.hpp"

#include <boost/interprocess/mapped_region.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace pgcontend {
namespace {

[[noreturn]] void refuse_size(std::size_t bytes, std::string_view problem) {
    throw NoRoom(fmt::format("the segment needs {} MB, but {}", bytes >> 20, problem));
}

void check_room(const SegmentFile& file, std::size_t bytes) {
    struct statvfs room {};
    if (fstatvfs(file.descriptor(), &room) != 0) file.fail(errno, "examine");
    const std::size_t available = room.f_bavail * room.f_frsize;
    const bool limited = room.f_blocks != 0;
    if (limited && bytes > available)
        refuse_size(bytes, fmt::format("/dev/shm has room for {} MB", available >> 20));
}

void reserve(const SegmentFile& file, std::size_t bytes) {
    int error = EINTR;
    while (error == EINTR)
        error = posix_fallocate(file.descriptor(), 0, static_cast<off_t>(bytes));
    if (error == ENOSPC || error == ENOMEM || error == EFBIG)
        refuse_size(bytes, fmt::format("/dev/shm refused it ({})", std::strerror(error)));
    if (error != 0) file.fail(error, "reserve");
}

// Claims more addresses than it needs, maps the file over the aligned part, and returns the rest.
ipc::mapped_region map_aligned(const SegmentFile& file, std::size_t bytes) {
    void* claim =
        mmap(nullptr, bytes + Segment::alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (claim == MAP_FAILED) file.fail(errno, "map");
    const auto address = reinterpret_cast<std::uintptr_t>(claim);
    const std::size_t before = round_up(address, Segment::alignment) - address;
    std::byte* start = static_cast<std::byte*>(claim) + before;
    if (before > 0) munmap(claim, before);
    munmap(start + bytes, Segment::alignment - before);
    return {file.object(), ipc::read_write, 0, bytes, start, MAP_FIXED};
}

}

struct Segment::Parts {
    std::string name;
    SegmentHeader header;
    // Holds the lock. A mapping keeps its file description open, in children too, so the mapping
    // is made from a second one.
    std::optional<SegmentFile> owner;
    ipc::mapped_region region;
    std::size_t reserved_bytes = 0;

    ~Parts() {
        if (owner) owner->unlink();
    }
};

Segment::Segment(std::string name, std::string_view manifest, std::size_t body_bytes,
                 const Placement& place, std::size_t tail_bytes)
    : parts_(std::make_unique<Parts>()) {
    if (name.empty()) name = unique_segment_name();
    check_segment_name(name);
    parts_->name = name;

    SegmentHeader& header = parts_->header;
    std::ranges::copy(name, header.name.begin());
    header.postmaster_pid = getpid();
    header.manifest_bytes = manifest.size();
    header.body_offset =
        round_up(sizeof header + manifest.size(), ipc::mapped_region::get_page_size());
    header.body_bytes = body_bytes;
    header.total_bytes = round_up(header.body_offset + body_bytes, alignment);
    parts_->reserved_bytes = round_up(header.body_offset + body_bytes - tail_bytes, alignment);

    std::optional<SegmentFile>& owner = parts_->owner;
    do {
        owner.emplace(ipc::create_only, unique_draft_name());
        if (!owner->try_become(SegmentFile::Role::postmaster)) owner->fail(errno, "lock");
        check_room(*owner, parts_->reserved_bytes);
        owner->write_header(header);
    } while (!claim_name(*owner, name));

    parts_->region = map_aligned({name, ipc::read_write}, header.total_bytes);
    if (place) place(mapping());
    reserve(*owner, parts_->reserved_bytes);
    if (ftruncate(owner->descriptor(), static_cast<off_t>(header.total_bytes)) != 0)
        owner->fail(errno, "extend");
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
    return parts_->owner->bytes() >= parts_->header.total_bytes;
}

void Segment::publish() {
    auto* header = static_cast<SegmentHeader*>(parts_->region.get_address());
    std::atomic_ref(header->published).store(1, std::memory_order_release);
}

void Segment::disown() {
    parts_->owner.reset();
}

}
