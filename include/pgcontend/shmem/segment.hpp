// The POSIX shared memory segment, /dev/shm/NAME: a header, a manifest, then the cluster's memory.
//
// A segment is live while its postmaster holds a lock on the file, which Linux drops however the
// process ends. The file gets its name only once it has that lock and its header. So a segment
// that has no lock is stale for good.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

// /dev/shm cannot hold the segment.
class NoRoom : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The postmaster's side. Removes the segment when destroyed.
class Segment {
public:
    // The mapping's address and size are multiples of this, so that huge pages can back all of it.
    static constexpr std::size_t alignment = std::size_t{2} << 20;

    // Sees mapping() before its pages are allocated, to say where they should come from.
    using Placement = std::function<void(std::span<std::byte>)>;

    // Reserves every page, so that no later access can fail, except for the body's last
    // `tail_bytes`, which their user must commit first. An empty name picks a unique one.
    // Throws NoRoom, or InputError if the name is invalid or taken.
    Segment(std::string name, std::string_view manifest, std::size_t body_bytes,
            const Placement& place = {}, std::size_t tail_bytes = 0);
    ~Segment();

    const std::string& name() const;
    // The reserved part.
    std::span<std::byte> mapping() const;
    // Page-aligned, and zeroed at first.
    std::span<std::byte> body() const;

    // False once something has truncated the file; touching the mapping may then raise SIGBUS.
    bool is_whole() const;

    // Tells readers that the body has been initialized.
    void publish();

    // For a forked child, which must not keep the segment looking live. The mapping stays.
    void disown();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

// The side of pgcontend-stat: read-only, and unnoticed by the run.
class SegmentView {
public:
    // Waits up to 10 s for the segment to be published. Throws InputError if it is missing,
    // foreign, truncated, damaged or stale.
    explicit SegmentView(const std::string& name);
    ~SegmentView();

    std::int32_t postmaster_pid() const;
    const std::string& manifest() const;
    std::span<const std::byte> body() const;

    bool is_live() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

// The names of this user's live segments, sorted.
std::vector<std::string> live_segments();

// Removes this user's segments whose postmaster has died, and returns their names.
std::vector<std::string> remove_stale_segments();

}
