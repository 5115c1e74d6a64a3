#pragma once

#include "pgcontend/shmem/arena.hpp"
#include "pgcontend/shmem/link.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// What precedes each entry of a hash table, on a bucket's chain or on a freelist.
struct Element {
    Link<Element> next;
    Shared<std::uint32_t> hash;
};
static_assert(sizeof(Element) == 16);

// The unused elements of one hash table, on dynahash's 32 freelists. A list is chosen by hash, and
// is deliberately unpadded: neighbours share cache lines, as they do in PostgreSQL.
class ElementPool {
public:
    static constexpr std::uint32_t lists = 32;

    ElementPool(Layout& layout, std::string_view name, std::string_view title,
                std::size_t element_bytes, std::size_t preallocated, Arena& spare);

    // From the first of `probes` lists, starting with the hash's own, or else from spare memory,
    // or else from one lap of the other lists. Null if all that fails.
    Element* take(Waiter& waiter, std::uint32_t hash, std::uint32_t probes = 1);
    void give_back(Waiter& waiter, Element& element, std::uint32_t hash);

    std::size_t element_bytes() const { return element_bytes_; }
    std::size_t preallocated_bytes() const { return preallocated_.size(); }
    // For monitoring, so under no lock.
    std::uint64_t in_use() const;
    std::uint64_t unused_on(std::uint32_t list) const;
    std::uint64_t grown() const { return grown_->peek(); }
    std::uint64_t size() const { return share_ * lists + grown_->peek(); }

private:
    struct Freelist {
        SpinLock lock;
        // How much of its preallocated share the list has handed out. The rest is not chained, so
        // that a large table costs nothing until it is used.
        Shared<std::uint32_t> handed_out;
        // Elements taken through this list less those given to it. Only the sum over all lists
        // means anything, so it may wrap around.
        Shared<std::uint32_t> in_use;
        Shared<std::uint32_t> chained; // The length of the chain from `first`.
        Link<Element> first;
    };
    static_assert(sizeof(Freelist) == 24);

    Element* pop(std::uint32_t list);
    Element* take_from(Waiter& waiter, std::uint32_t list);
    Element* take_elsewhere(Waiter& waiter, std::uint32_t own, std::uint32_t probes);
    bool grow(Waiter& waiter, Freelist& list);
    Element* borrow(Waiter& waiter, std::uint32_t own);

    std::size_t element_bytes_;
    std::size_t share_; // Preallocated elements for each list.
    std::span<Freelist> freelists_;
    Atomic<std::uint64_t>* grown_; // Elements made from spare memory.
    std::span<std::byte> preallocated_;
    Arena& spare_;
};

}
