// The seam's way to shared memory. The wrappers hold nothing but their value, so both builds have
// one layout. They are never constructed: all zero bytes is every shared type's initial state.
#pragma once

#include "pgcontend/platform/platform.hpp"

#include <bit>
#include <cstring>
#include <type_traits>

namespace pgcontend::inline PGCONTEND_PLATFORM {

inline constexpr auto relaxed = std::memory_order_relaxed;
inline constexpr auto acquiring = std::memory_order_acquire;
inline constexpr auto releasing = std::memory_order_release;
inline constexpr auto acquiring_releasing = std::memory_order_acq_rel;
inline constexpr auto sequential = std::memory_order_seq_cst;

// Reads memory that may be changing, exactly once, unseen by any scheduler. For monitoring.
template <class T>
T snapshot(const T& changing) {
    T copy;
    std::memcpy(static_cast<void*>(&copy), &changing, sizeof(T));
    // Or the compiler may read the original again, after the copy has been checked.
    asm volatile("" : : "r"(&copy) : "memory");
    return copy;
}

// Starts to fetch memory that will be needed soon; any address will do. It only hides the host's
// own misses when a transaction's locks outgrow its cache, so no scheduler hears of it.
inline void prefetch(const void* address, std::size_t bytes = 1) {
    // Some processors walk the page tables for null, each time.
    if (address == nullptr) return;
    for (std::size_t offset = 0; offset < bytes; offset += cache_line_bytes)
        __builtin_prefetch(static_cast<const char*>(address) + offset);
}

// Arithmetic and bit operations act on T's representation, so T may be a word with named fields.
template <class T>
class Atomic {
    using Bits = std::conditional_t<
        sizeof(T) == 8, std::uint64_t,
        std::conditional_t<sizeof(T) == 4, std::uint32_t,
                           std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>>;
    static_assert(std::atomic_ref<Bits>::is_always_lock_free);

public:
    T load(std::memory_order order) const { return value(at(Access::load, order).load(order)); }
    void store(T next, std::memory_order order) {
        at(Access::store, order).store(bits(next), order);
    }
    T exchange(T next, std::memory_order order) {
        return value(at(Access::update, order).exchange(bits(next), order));
    }
    // On failure, `expected` receives the current value.
    bool compare_exchange(T& expected, T next, std::memory_order order) {
        Bits seen = bits(expected);
        const bool done =
            at(Access::update, order).compare_exchange_strong(seen, bits(next), order);
        expected = value(seen);
        if (!done) lose_race(this);
        return done;
    }
    T fetch_add(T amount, std::memory_order order) {
        return value(at(Access::update, order).fetch_add(bits(amount), order));
    }
    T fetch_sub(T amount, std::memory_order order) {
        return value(at(Access::update, order).fetch_sub(bits(amount), order));
    }
    T fetch_or(T flags, std::memory_order order) {
        return value(at(Access::update, order).fetch_or(bits(flags), order));
    }
    T fetch_clear(T flags, std::memory_order order) {
        return value(at(Access::update, order).fetch_and(static_cast<Bits>(~bits(flags)), order));
    }

    // For monitoring and checks: it costs nothing, and the scheduler does not see it.
    T peek() const { return value(std::atomic_ref(bits_).load(acquiring)); }

private:
    static Bits bits(T value) { return std::bit_cast<Bits>(value); }
    static T value(Bits bits) { return std::bit_cast<T>(bits); }

    std::atomic_ref<Bits> at(Access access, std::memory_order order) const {
        touch(this, sizeof(T), access, order);
        return std::atomic_ref(bits_);
    }

    alignas(sizeof(Bits)) mutable Bits bits_;
};

// Plain data that an LWLock or spinlock protects. Each call is one access to all of T, so a
// reference that it returns is good only while that is held.
template <class T>
class Shared {
public:
    const T& get() const {
        touch(this, sizeof(T), Access::read);
        return value_;
    }
    T& edit() {
        touch(this, sizeof(T), Access::write);
        return value_;
    }
    void set(const T& next) { edit() = next; }

    // Without its lock, so the value may be stale or torn.
    T racy_get() const {
        touch(this, sizeof(T), Access::racy_read);
        return snapshot(value_);
    }

    // For monitoring and checks: it costs nothing, and the scheduler does not see it.
    T peek() const { return snapshot(value_); }

private:
    T value_;
};

static_assert(sizeof(Atomic<int>) == sizeof(int) && sizeof(Shared<char>) == sizeof(char));

}
