// jemalloc, once it has been preloaded and so is the process's malloc.
#include "pgcontend/config/words.hpp"
#include "pgcontend/process/allocator.hpp"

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

const DesignSetting library{types::path(),
                            {.key = "jemalloc_library",
                             .initial = "libjemalloc.so.2",
                             .help = "the library to preload: a soname or a path."}};

class Jemalloc final : public Allocator {
public:
    Jemalloc(const Settings&, bool repeatable) : repeatable_(repeatable) {
        if (mallctl_ == nullptr) throw std::logic_error("jemalloc was not preloaded");
    }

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

    // jemalloc keeps its mappings, so in a steady state madvise is its only system call.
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
    Mallctl* mallctl_ = reinterpret_cast<Mallctl*>(dlsym(RTLD_DEFAULT, "mallctl"));
    std::string purges_;
    std::string idle_pages_;
    std::uint64_t blocks_ = 0;
    bool is_isolated_ = false;
};

// The dynamic loader prints the name of a library that it cannot load, just as it is.
void refuse_control_characters(const Settings& settings) {
    if (printable(library.of(settings)) != library.of(settings))
        settings.refuse(library.key, "it has a control character; rename the library");
}

const Declared<AllocatorDesign> design{
    {.name = "jemalloc",
     .help = "that library, in place of malloc",
     .position = 4,
     .settings = {&library},
     .check = refuse_control_characters},
    {.make = construct<Jemalloc>,
     .preload = Preload{.library = &library,
                        .symbol = "mallctl",
                        .package = "libjemalloc2",
                        // Takes out the clock, by which idle pages slowly go back.
                        .repeatably = "MALLOC_CONF=dirty_decay_ms:1000000000"}}};

}

}
