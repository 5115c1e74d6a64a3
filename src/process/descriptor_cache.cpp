#include "pgcontend/process/descriptor_cache.hpp"

#include <unistd.h>

namespace pgcontend::inline PGCONTEND_PLATFORM {
namespace {

constexpr int closed = -1;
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
    : directory_(directory), counters_(counters), relations_(workload.relations.size()),
      capacity_(directory != nullptr ? directory->max_open_files() : max_open_files(settings)) {}

// Nothing is reported: a simulated backend's fiber has ended by now.
DescriptorCache::~DescriptorCache() {
    for (const std::uint32_t relation : ring_)
        if (descriptors_[relation] >= 0) close(descriptors_[relation]);
}

void DescriptorCache::seek(std::uint32_t relation) {
    if (descriptors_.empty()) descriptors_.assign(relations_, closed);
    if (descriptors_[relation] == closed) open(relation);
    seek_to_end(descriptors_[relation]);
    ++counters_.seeks;
}

void DescriptorCache::open(std::uint32_t relation) {
    if (ring_.size() < capacity_) {
        ring_.push_back(relation);
    } else {
        const std::uint32_t victim = std::exchange(ring_[oldest_], relation);
        oldest_ = (oldest_ + 1) % capacity_;
        close_file(std::exchange(descriptors_[victim], closed));
    }
    descriptors_[relation] = open_file(directory_, relation);
    ++counters_.opens;
}

}
