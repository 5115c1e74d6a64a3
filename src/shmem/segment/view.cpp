#include "file.hpp"

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/shmem/segment.hpp"

#include <boost/interprocess/mapped_region.hpp>
#include <fmt/core.h>

#include <filesystem>
#include <system_error>
#include <thread>

namespace pgcontend {
namespace {

constexpr std::size_t max_manifest_bytes = std::size_t{16} << 20;

[[noreturn]] void refuse(const std::string& name, std::string_view problem) {
    throw InputError(fmt::format("{} {}", segment_path(name), problem));
}

SegmentFile open_to_read(const std::string& name) {
    check_segment_name(name);
    std::error_code failure;
    const auto type = std::filesystem::symlink_status(segment_path(name), failure).type();
    if (type == std::filesystem::file_type::not_found)
        throw InputError(fmt::format("there is no segment named \"{}\"", name));
    if (type != std::filesystem::file_type::regular) refuse(name, "is not a pgcontend segment");
    try {
        return {name, ipc::read_only};
    } catch (const std::system_error& error) {
        refuse(name, "cannot be opened: " + error.code().message());
    }
}

// Waits a while for a postmaster that is still starting.
std::optional<SegmentHeader> read_published_header(const SegmentFile& file) {
    for (int attempts_left = 1000;; --attempts_left) {
        const auto header = file.read_header();
        const bool settled =
            header && (header->published || header->version != SegmentHeader::current_version);
        if (settled || attempts_left == 0 || !file.has_postmaster()) return header;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

SegmentHeader checked_header(const SegmentFile& file) {
    const std::string& name = file.name();
    const auto found = read_published_header(file);
    if (!found)
        refuse(name, file.bytes() < sizeof(SegmentHeader)
                         ? "is truncated, or is not a pgcontend segment"
                         : "is not a pgcontend segment");
    const SegmentHeader& header = *found;
    if (header.version != SegmentHeader::current_version)
        refuse(name, fmt::format("has layout version {}, and this program reads version {}",
                                 header.version, SegmentHeader::current_version));
    if (!header.published && file.has_postmaster())
        refuse(name, "is still being set up; try again");
    if (file.bytes() < header.total_bytes)
        refuse(name, fmt::format("is truncated: it has {} of {} bytes", file.bytes(),
                                 header.total_bytes));
    if (header.manifest_bytes > max_manifest_bytes ||
        header.body_offset < sizeof header + header.manifest_bytes ||
        header.body_offset % ipc::mapped_region::get_page_size() != 0 ||
        header.body_offset > header.total_bytes ||
        header.body_bytes > header.total_bytes - header.body_offset)
        refuse(name, "is damaged: its header has impossible offsets");
    if (!file.has_postmaster())
        refuse(name, fmt::format("is stale: its postmaster (pid {}) has died, and the next run "
                                 "will remove it",
                                 header.postmaster_pid));
    return header;
}

}

struct SegmentView::Parts {
    explicit Parts(const std::string& name)
        : file(open_to_read(name)), header(checked_header(file)),
          region(file.object(), ipc::read_only, 0, header.total_bytes),
          manifest(static_cast<const char*>(region.get_address()) + sizeof header,
                   header.manifest_bytes) {}

    SegmentFile file;
    SegmentHeader header;
    ipc::mapped_region region;
    std::string manifest;
};

SegmentView::SegmentView(const std::string& name) : parts_(std::make_unique<Parts>(name)) {}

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
    return parts_->file.has_postmaster();
}

}
