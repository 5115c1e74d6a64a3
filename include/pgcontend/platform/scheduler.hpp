// The far side of the seam: what the simulated build of the kernel reports to.
#pragma once

#include "pgcontend/config/units.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <utility>

namespace pgcontend {

using Instant = std::chrono::steady_clock::time_point;
inline constexpr Instant never = Instant::max();

inline constexpr std::size_t cache_line_bytes = 64;
// What PostgreSQL pads to, since processors fetch lines in pairs.
inline constexpr std::size_t padded_line_bytes = 128;

enum class Access : std::uint8_t {
    read, // Plain data, under the LWLock or spinlock that protects it.
    write,
    racy_read, // Plain data without that lock; the reader allows for any value.
    load,      // The rest are atomic.
    store,
    update,
};

// Private work inside the kernel.
enum class Work : std::uint8_t {
    routine,     // The bookkeeping of one kernel routine.
    hash,        // One key hashed.
    probe,       // One search of a hash table, with any insertion or removal.
    scan,        // One element of an array examined.
    chunk,       // One allocation from a memory context.
    fill,        // One cache line of newly allocated memory written.
    step,        // One step of a transaction dispatched.
    transaction, // One transaction chosen, timed and counted.
};
inline constexpr std::size_t work_kinds = static_cast<std::size_t>(Work::transaction) + 1;

// What a backend asks of Linux, beside sleeping and waking.
enum class SystemCall : std::uint8_t {
    open,
    close,
    seek,
    resize_heap,  // brk, mmap, munmap or madvise.
    page_fault,   // The first write to a page.
    page_release, // A page given back by a resize_heap.
};

// What a scheduler may make go wrong.
enum class Fault : std::uint8_t { page_read, page_write };

// Where one backend sleeps: a counting semaphore, so a wake-up that comes first is remembered.
struct alignas(padded_line_bytes) Channel {
    alignas(8) std::array<std::byte, 120> semaphore; // Native.

    // The rest is for simulated schedulers. Unless a post is there, `fiber` sleeps by calling
    // `block`. False if it woke for another reason.
    template <class Block>
    bool wait(std::uint32_t fiber, Block block) {
        if (posts == 0) {
            sleeper = fiber;
            block();
            sleeper = 0;
        }
        if (posts == 0) return false;
        --posts;
        return true;
    }
    // Returns the fiber that must be woken, or zero.
    std::uint32_t post() {
        ++posts;
        return std::exchange(sleeper, 0);
    }

    std::uint32_t posts;
    std::uint32_t sleeper;
};

// platform.hpp and memory.hpp describe each call. All but now() may switch to another fiber.
class Scheduler {
public:
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    // Called before the access, which then follows without a switch.
    virtual void access(const void* address, std::size_t bytes, Access, std::memory_order) = 0;
    virtual void fence(std::memory_order) = 0;
    virtual void pause() = 0;
    virtual void sleep(Duration) = 0;
    virtual bool park(Channel&, Instant deadline) = 0;
    virtual void unpark(Channel&) = 0;
    virtual Instant now() const = 0;
    virtual void compute(Duration) = 0;
    virtual void charge(Work, std::size_t count) = 0;
    virtual void touch_private(std::size_t /*working_set_bytes*/, std::size_t /*lines*/) {}
    virtual void system_call(SystemCall, std::uint64_t /*count*/) {}
    virtual void await_client() {}
    virtual void lose_race(const void* /*address*/) {}
    virtual void mark_reached(std::string_view /*path*/) {}
    virtual bool injects(Fault) { return false; }
    // A chance to leave the fiber for good. If this returns, the process aborts.
    virtual void on_broken_invariant(std::string_view) {}

    static Scheduler& current() { return *current_; }

protected:
    // A scheduler serves its thread for as long as it exists.
    Scheduler() : outer_(std::exchange(current_, this)) {}
    ~Scheduler() { current_ = outer_; }

private:
    static inline constinit thread_local Scheduler* current_ = nullptr;
    Scheduler* outer_;
};

}
