// jemalloc, once it has been preloaded and so is the process's malloc.
#include "pgcontend/process/jemalloc.hpp"

#include "designs.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <unistd.h>

namespace pgcontend {
namespace {

using Mallctl = int(const char* name, void* old_value, std::size_t* old_bytes, void* new_value,
                    std::size_t new_bytes);

Mallctl* find_mallctl() {
    return reinterpret_cast<Mallctl*>(dlsym(RTLD_DEFAULT, "mallctl"));
}

class Jemalloc final : public Allocator {
public:
    explicit Jemalloc(bool repeatable) : repeatable_(repeatable) {}

    void* allocate(std::size_t bytes) override {
        ++blocks_;
        if (!repeatable_) return std::malloc(bytes);
        // Otherwise a large block starts at a random place in its first page.
        void* block = nullptr;
        return posix_memalign(&block, static_cast<std::size_t>(getpagesize()), bytes) == 0
                   ? block
                   : nullptr;
    }

    void release(void* block, std::size_t) override { std::free(block); }

    // A new arena has no past, and later small allocations do not stand in large ones' way.
    bool isolate(std::size_t) override {
        if (std::exchange(is_isolated_, true)) return false;
        const auto arena = get<unsigned>("arenas.create");
        purges_ = fmt::format("stats.arenas.{}.dirty_nmadvise", arena);
        idle_pages_ = fmt::format("stats.arenas.{}.pdirty", arena);
        set("thread.arena", arena);
        mallctl_("thread.tcache.flush", nullptr, nullptr, nullptr, 0);
        return true;
    }

    // It keeps its mappings, so in a steady state madvise is its only system call.
    HeapCounters counters() const override {
        set<std::uint64_t>("epoch", 1); // Refreshes the statistics.
        return {.blocks = blocks_,
                .resizes = get<std::uint64_t>(purges_.c_str()),
                .kept_bytes = get<std::size_t>(idle_pages_.c_str()) *
                              static_cast<std::size_t>(getpagesize())};
    }

private:
    template <class T>
    T get(const char* name) const {
        T value{};
        std::size_t bytes = sizeof value;
        check(name, mallctl_(name, &value, &bytes, nullptr, 0));
        return value;
    }

    template <class T>
    void set(const char* name, T value) const {
        check(name, mallctl_(name, nullptr, nullptr, &value, sizeof value));
    }

    static void check(const char* name, int error) {
        if (error != 0)
            throw std::runtime_error(
                fmt::format("jemalloc refused {}; use version 5, with statistics", name));
    }

    bool repeatable_;
    Mallctl* mallctl_ = find_mallctl();
    std::string purges_;
    std::string idle_pages_;
    std::uint64_t blocks_ = 0;
    bool is_isolated_ = false;
};

}

bool is_jemalloc_loaded() {
    return find_mallctl() != nullptr;
}

std::unique_ptr<Allocator> make_jemalloc(bool repeatable) {
    if (!is_jemalloc_loaded()) throw std::logic_error("jemalloc was not preloaded");
    return std::make_unique<Jemalloc>(repeatable);
}

bool lacks_jemalloc(const Settings& settings) {
    return settings.allocator == AllocatorKind::jemalloc && !is_jemalloc_loaded();
}

void refuse_missing_jemalloc(const Settings& settings) {
    settings.refuse(
        "allocator",
        fmt::format("jemalloc could not be preloaded from \"{}\"; install it (Debian: "
                    "libjemalloc2), set jemalloc_library to its path, or choose another allocator",
                    settings.jemalloc_library));
}

}
