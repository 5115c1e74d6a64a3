#pragma once

#include "pgcontend/platform/platform.hpp"
#include "pgcontend/process/counters.hpp"
#include "pgcontend/process/data_directory.hpp"

#include <memory_resource>
#include <unordered_map>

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

    // `relation` is in Workload::relations. Each tenant's copy of it is a file of its own.
    void seek(std::uint32_t relation, std::uint32_t tenant);
    std::size_t size() const { return ring_.size(); }

private:
    int open(Oid file, std::uint32_t relation);

    const Workload& workload_;
    const DataDirectory* directory_;
    FileCounters& counters_;
    std::size_t capacity_;
    // Entries that were scattered over malloc's heap would change what it can give back.
    std::pmr::monotonic_buffer_resource entries_;
    std::pmr::unordered_map<Oid, int> descriptors_{&entries_};
    std::vector<Oid> ring_; // The open files.
    std::size_t oldest_ = 0;
};

}
