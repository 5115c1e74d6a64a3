// A segment as a file in /dev/shm: its name, its header and its locks.
#pragma once

#include <boost/interprocess/shared_memory_object.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <sys/stat.h>

namespace pgcontend {

namespace ipc = boost::interprocess;

inline constexpr std::string_view segment_directory = "/dev/shm/";

// The first three fields are the same in every layout version, so that any run can clean up after
// any other.
struct SegmentHeader {
    static constexpr std::array<char, 12> magic{"PGCONTEND\x1a\n"};
    static constexpr std::uint32_t current_version = 1;
    static constexpr std::size_t max_name_length = 63;

    std::array<char, magic.size()> mark = magic;
    std::uint32_t version = current_version;
    std::array<char, max_name_length + 1> name{};
    std::int32_t postmaster_pid = 0;
    std::uint32_t published = 0;
    std::uint64_t manifest_bytes = 0; // The manifest follows the header.
    std::uint64_t body_offset = 0;
    std::uint64_t body_bytes = 0;
    std::uint64_t total_bytes = 0;
};

// Throws InputError.
void check_segment_name(std::string_view name);

std::string segment_path(std::string_view name);

// Failures that are not returned are thrown as std::system_error.
class SegmentFile {
public:
    // Each is a lock on one byte. They are open file description locks, which other descriptors in
    // the same process neither share nor drop.
    enum class Role : off_t { postmaster, remover };

    SegmentFile(ipc::create_only_t, std::string name);
    SegmentFile(std::string name, ipc::mode_t mode);

    const std::string& name() const { return name_; }
    const ipc::shared_memory_object& object() const { return object_; }
    int descriptor() const { return object_.get_mapping_handle().handle; }
    struct stat status() const;
    std::size_t bytes() const { return static_cast<std::size_t>(status().st_size); }

    // Nothing if the file has none.
    std::optional<SegmentHeader> read_header() const;
    void write_header(const SegmentHeader& header) const;

    bool try_become(Role role) const;
    bool has_postmaster() const;

    // Never replaces another file. Returns errno, or zero.
    int rename(const std::string& name);
    // False if it had been unlinked already, in which case its name may belong to a newer run.
    bool unlink() const;

    [[noreturn]] void fail(int error, std::string_view action) const;

private:
    std::string name_;
    ipc::shared_memory_object object_;
};

}
