#pragma once

#include "pgcontend/buffer/counters.hpp"
#include "pgcontend/buffer/page.hpp"
#include "pgcontend/config/settings.hpp"
#include "pgcontend/shmem/hash_table.hpp"
#include "pgcontend/shmem/partition_locks.hpp"

namespace pgcontend {

struct HashedPage {
    explicit constexpr HashedPage(const PageTag& plain) : tag(plain), hash(plain.hash()) {}

    PageTag tag;
    std::uint32_t hash;
};

}

namespace pgcontend::inline PGCONTEND_PLATFORM {

// Which buffer holds which page. The caller holds the page's partition: shared to look up, and
// exclusively to change.
class BufferMapping {
public:
    // In place of a buffer, while a backend looks for one.
    static constexpr BufferId placeholder = UINT32_MAX;

    BufferMapping(Layout& layout, const Settings& settings, std::uint32_t backends,
                  std::uint32_t most_placeholders);

    const PartitionLocks& partition_locks() const { return partition_locks_; }
    LWLockGuard hold(Waiter& waiter, const HashedPage& page, LWLockMode mode,
                     CallSite site = CallSite::current()) const {
        return partition_locks_.hold(waiter, partition_locks_.partition_of(page.hash), mode, site);
    }

    std::optional<BufferId> find(const HashedPage& page) const {
        const Entry* const entry = table_.find(page.hash, HasTag{page.tag});
        return entry != nullptr ? std::optional(entry->buffer.get()) : std::nullopt;
    }
    // Needs no LWLock, and may yield any number.
    BufferId guess(const HashedPage& page) const {
        const Entry* const entry = table_.guess(page.hash);
        return entry != nullptr ? entry->buffer.racy_get() : placeholder;
    }
    // If the page has a buffer already, returns that and changes nothing. An entry that was
    // detached is used for the page, or else freed.
    std::optional<BufferId> insert(Waiter& waiter, const HashedPage& page, BufferId buffer,
                                   Element* detached = nullptr);
    void fill_placeholder(const HashedPage& page, BufferId buffer);
    // Undoes an insertion.
    void erase(Waiter& waiter, const HashedPage& page);

    // Removes an evicted page. Its entry must go to insert() or to free().
    Element& detach(const HashedPage& page) { return table_.detach(page.hash, HasTag{page.tag}); }
    void free(Waiter& waiter, Element& detached, const HashedPage& successor);

    // For monitoring, so under no lock.
    std::uint64_t size() const { return table_.pool().in_use(); }
    MappingFreelists freelists() const;

private:
    struct Entry {
        Shared<PageTag> tag;
        Shared<BufferId> buffer;
    };
    struct HasTag {
        const PageTag& tag;
        bool operator()(const Entry& entry) const { return entry.tag.get() == tag; }
    };

    PartitionLocks partition_locks_;
    Arena spare_;
    HashTable<Entry> table_;
    std::uint32_t probes_;
    FreelistReturn return_to_;
};

}
