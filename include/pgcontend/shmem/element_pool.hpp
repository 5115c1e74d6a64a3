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

    ElementPool(Layout& layout, std::string_view name, std::size_t element_bytes,
                std::size_t preallocated, Arena& spare);

    // From the hash's own list, or else from spare memory, or else from one lap of the other
    // lists. Null if all that fails.
    Element* take(Waiter& waiter, std::uint32_t hash);
    void give_back(Waiter& waiter, Element& element, std::uint32_t hash);

    std::size_t element_bytes() const { return element_bytes_; }
    std::size_t preallocated_bytes() const { return preallocated_.size(); }
    // For onlookers.
    std::uint64_t in_use() const;
    std::uint64_t size() const { return share_ * lists + grown_->peek(); }

private:
    struct Freelist {
        SpinLock lock;
        // How much of its preallocated share the list has handed out. The rest is not chained, so
        // that a large table costs nothing until it is used.
        Shared<std::uint32_t> broached;
        Shared<std::uint64_t> in_use;
        Link<Element> first;
    };
    static_assert(sizeof(Freelist) == 24);

    Element* pop(std::uint32_t list);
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
