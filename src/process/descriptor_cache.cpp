#include "pgcontend/process/descriptor_cache.hpp"

#include <unistd.h>

namespace pgcontend::inline PGCONTEND_PLATFORM {
namespace {

constexpr int imaginary = -2; // Open, with no real file behind it.

#ifdef PGCONTEND_SIMULATED
int open_file(const DataDirectory*, std::uint32_t) {
    system_call(SystemCall::open);
    return imaginary;
}
void seek_to_end(int) {
    system_call(SystemCall::seek);
}
void close_file(int) {
    system_call(SystemCall::close);
}
#else
int open_file(const DataDirectory* directory, std::uint32_t relation) {
    return directory != nullptr ? directory->open(relation) : imaginary;
}
void seek_to_end(int descriptor) {
    if (descriptor != imaginary) ensure(lseek(descriptor, 0, SEEK_END) >= 0, "lseek failed");
}
void close_file(int descriptor) {
    if (descriptor != imaginary) close(descriptor);
}
#endif

}

DescriptorCache::DescriptorCache(const Settings& settings, const Workload& workload,
                                 const DataDirectory* directory, FileCounters& counters)
    : workload_(workload), directory_(directory), counters_(counters),
      capacity_(
          (directory != nullptr ? directory->limit() : DescriptorLimit::of(settings)).open_files) {}

// Nothing is reported: a simulated backend's fiber has ended by now.
DescriptorCache::~DescriptorCache() {
    for (const auto& [file, descriptor] : descriptors_)
        if (descriptor != imaginary) close(descriptor);
}

void DescriptorCache::seek(std::uint32_t relation, std::uint32_t tenant) {
    const Oid file = workload_.tenants.oid(workload_.relations[relation], tenant);
    const auto found = descriptors_.find(file);
    seek_to_end(found != descriptors_.end() ? found->second : open(file, relation));
    ++counters_.seeks;
}

int DescriptorCache::open(Oid file, std::uint32_t relation) {
    if (ring_.size() < capacity_) {
        ring_.push_back(file);
    } else {
        // The victim's entry is reused, so a full cache allocates nothing.
        auto entry = descriptors_.extract(std::exchange(ring_[oldest_], file));
        oldest_ = (oldest_ + 1) % capacity_;
        close_file(std::exchange(entry.mapped(), imaginary));
        entry.key() = file;
        descriptors_.insert(std::move(entry));
    }
    const int descriptor = open_file(directory_, relation);
    descriptors_[file] = descriptor;
    ++counters_.opens;
    return descriptor;
}

}
