#pragma once

#include "pgcontend/process/descriptor_limit.hpp"
#include "pgcontend/workload/workload.hpp"

namespace pgcontend {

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

    const DescriptorLimit& limit() const { return limit_; }

private:
    void create(const std::string& parent);
    void remove();

    std::string path_;
    int descriptor_ = -1;
    DescriptorLimit limit_;
};

}
