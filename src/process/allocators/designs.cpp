#include "designs.hpp"

#include <stdexcept>

namespace pgcontend {

AllocatorSettings AllocatorSettings::of(const Settings& settings) {
    constexpr std::size_t kilobyte = 1024;
    return {settings.allocator, settings.malloc_top_pad * kilobyte,
            settings.malloc_mmap_threshold * kilobyte, settings.malloc_trim_threshold * kilobyte,
            settings.memory_pool_limit * kilobyte};
}

std::unique_ptr<Allocator> make_allocator(const AllocatorSettings& settings) {
    switch (settings.kind) {
    case AllocatorKind::glibc:
        return make_glibc();
    case AllocatorKind::glibc_tuned:
        return make_tuned_glibc(settings);
    case AllocatorKind::pool:
        return make_pool(settings.pool_limit, make_glibc());
    case AllocatorKind::jemalloc:
        return make_jemalloc(settings.repeatable);
    }
    throw std::logic_error("unknown allocator");
}

}
