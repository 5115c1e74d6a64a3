#pragma once

#include "pgcontend/buffer/optimistic.hpp"

namespace pgcontend {

struct PinResult {
    enum class Status : std::uint8_t {
        pinned,
        no_unpinned_buffers,
        read_failed,
        write_failed,
        too_many_pins
    };

    Status status;
    BufferId buffer = 0;
};

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// One backend's use of the buffer pool.
class BufferManager {
public:
    BufferManager(BufferPool& pool, Waiter& waiter, const Settings& settings,
                  BufferCounters& counters);
    BufferManager(const BufferManager&) = delete;
    BufferManager& operator=(const BufferManager&) = delete;

    // ReadBuffer.
    PinResult pin(const PageTag& tag);
    void unpin(BufferId buffer) {
        if (!optimistic_ || !optimistic_->try_unpin(buffer)) access_.pins.unpin(buffer);
    }

    // These take a pinned buffer's content lock, and abort unless it holds the page.
    void read(BufferId buffer, const PageTag& tag);
    void read_and_unpin(BufferId buffer, const PageTag& tag);
    void change(BufferId buffer, const PageTag& tag);
    // The two halves of change(), for a caller that decides under the lock whether to.
    ContentGuard lock_content(BufferId buffer, LWLockMode mode = LWLockMode::exclusive,
                              CallSite site = CallSite::current());
    void change_locked(BufferId buffer, const PageTag& tag);

    // For the end of a transaction: aborts if a pin is left.
    void check_for_leaks() const;

private:
    PinResult pin_slowly(const HashedPage& page, Claim claim);
    static void verify(const Page& page, const PageTag& tag);

    BufferAccess access_;
    std::optional<OptimisticAccess> optimistic_;
    bool searches_for_leaks_;
};

}
