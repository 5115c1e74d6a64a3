#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <span>

namespace pgcontend {

enum class Sharing { this_process, with_children };

// Zeroed pages, which take no room until they are touched.
class AnonymousMemory {
public:
    explicit AnonymousMemory(std::size_t bytes, Sharing sharing = Sharing::this_process) {
        const int scope = sharing == Sharing::this_process ? MAP_PRIVATE : MAP_SHARED;
        void* const first = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                 scope | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (first == MAP_FAILED) // NOLINT(performance-no-int-to-ptr): in the C library's macro.
            throw std::bad_alloc();
        memory_ = {static_cast<std::byte*>(first), bytes};
    }
    ~AnonymousMemory() { munmap(memory_.data(), memory_.size()); }
    AnonymousMemory(const AnonymousMemory&) = delete;
    AnonymousMemory& operator=(const AnonymousMemory&) = delete;

    std::span<std::byte> memory() const { return memory_; }

private:
    std::span<std::byte> memory_;
};

}
