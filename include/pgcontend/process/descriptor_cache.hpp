#pragma once

#include "pgcontend/platform/platform.hpp"
#include "pgcontend/process/counters.hpp"
#include "pgcontend/process/data_directory.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// PostgreSQL's virtual file descriptors: at the limit, the least recently used file is closed.
// There a seek in an open file does not count as a use, so the order of use is that of opening.
class DescriptorCache {
public:
    DescriptorCache(const Settings& settings, const Workload& workload,
                    const DataDirectory* directory, FileCounters& counters);
    ~DescriptorCache();
    DescriptorCache(const DescriptorCache&) = delete;
    DescriptorCache& operator=(const DescriptorCache&) = delete;

    // `relation` is in Workload::relations.
    void seek(std::uint32_t relation);

private:
    void open(std::uint32_t relation);

    const DataDirectory* directory_;
    FileCounters& counters_;
    std::size_t relations_;
    std::size_t capacity_;
    std::vector<int> descriptors_;    // By relation. Empty until the first seek.
    std::vector<std::uint32_t> ring_; // The open relations.
    std::size_t oldest_ = 0;
};

}
