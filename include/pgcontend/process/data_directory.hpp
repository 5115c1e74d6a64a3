#pragma once

#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

// The relation files that a backend may keep open, if the operating system sets no lower limit.
std::uint32_t max_open_files(const Settings& settings);

// A temporary folder with an empty file for each relation that the workload seeks in, or no folder
// if there is none. It is locked while in use, so a later run can tell one that was left behind.
class DataDirectory {
public:
    // Also removes those left behind. Throws std::runtime_error.
    DataDirectory(const Settings& settings, const Workload& workload);
    ~DataDirectory() { remove(); }
    DataDirectory(const DataDirectory&) = delete;
    DataDirectory& operator=(const DataDirectory&) = delete;

    static void remove_abandoned();

    // A new descriptor. `relation` is in Workload::relations. Throws std::system_error.
    int open(std::uint32_t relation) const;

    // As the settings and RLIMIT_NOFILE allow.
    std::uint32_t max_open_files() const { return max_open_files_; }
    bool is_short_of_descriptors() const { return is_short_of_descriptors_; }

private:
    void create(const std::string& parent);
    void fit_descriptor_limit(const Settings& settings);
    void remove();

    std::string path_;
    int descriptor_ = -1;
    std::uint32_t max_open_files_;
    bool is_short_of_descriptors_ = false;
};

}
