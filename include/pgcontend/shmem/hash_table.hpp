#pragma once

#include "pgcontend/shmem/element_pool.hpp"
#include "pgcontend/shmem/growing_buckets.hpp"
#include "pgcontend/shmem/hash.hpp"

#include <memory>

namespace pgcontend::inline PGCONTEND_PLATFORM {

struct HashTableShape {
    std::size_t preallocated = 0; // Entries. The number of buckets follows from it.
    std::uint32_t partitions = 1;
    std::size_t entry_bytes = 0; // May exceed the entry's size, to take as much room as another.
    bool adds_buckets = false;   // If not, the chains lengthen as the table grows.
    std::string_view title = "a hash table"; // For a profile.
};

// A chained hash table in the segment, after PostgreSQL's partitioned dynahash. Each chain lies in
// one partition, hash mod partitions, whose LWLock the caller holds: in any mode to search, and
// exclusively to change it. Entries never move.
template <class Entry>
class HashTable {
public:
    HashTable(Layout& layout, std::string_view name, HashTableShape shape, Arena& spare)
        : bucket_count_(bucket_count(shape)),
          buckets_(layout.take<Link<Element>>(name, bucket_count_.divisor(),
                                              {"the buckets", {}, shape.title})),
          growing_(shape.adds_buckets ? std::make_unique<GrowingBuckets>(layout, name, buckets_,
                                                                         shape.partitions, spare)
                                      : nullptr),
          entry_offset_(sizeof(Element) + shape.entry_bytes - sizeof(Entry)),
          pool_(layout, name, shape.title, sizeof(Element) + shape.entry_bytes, shape.preallocated,
                spare) {}

    static std::uint32_t bucket_count(HashTableShape shape) {
        return static_cast<std::uint32_t>(
            round_up(std::bit_ceil(shape.preallocated), shape.partitions));
    }

    template <class Matches>
    Entry* find(std::uint32_t hash, Matches matches) const {
        return search(hash, matches).entry;
    }

    // Without the LWLock, so the entry may be any, even a free one. Not for a table that adds
    // buckets.
    const Entry* guess(std::uint32_t hash) const {
        charge(Work::probe);
        // Elements that move can lead in a circle.
        constexpr int longest_walk = 8;
        Element* element = buckets_[hash % bucket_count_].racy_get();
        for (int step = 0; element != nullptr && step < longest_walk; ++step) {
            if (element->hash.racy_get() == hash) return entry_of(element);
            element = element->next.racy_get();
        }
        return nullptr;
    }

    struct Insertion {
        Entry* entry; // Null: out of shared memory.
        bool is_new;  // If so, the entry holds whatever its last use left there.
    };

    template <class Matches>
    Insertion find_or_insert(Waiter& waiter, std::uint32_t hash, Matches matches) {
        if (growing_) [[unlikely]]
            growing_->make_room(waiter, hash);
        return find_or_attach(hash, matches, [&] { return pool_.take(waiter, hash); });
    }

    // As above, but a new entry's element comes from `supply`.
    template <class Matches, class Supply>
    Insertion find_or_attach(std::uint32_t hash, Matches matches, Supply supply) {
        const Position position = search(hash, matches);
        if (position.entry != nullptr) return {position.entry, false};
        Element* const element = supply();
        if (element == nullptr) return {nullptr, false};
        element->next.set(nullptr);
        element->hash.set(hash);
        position.link->set(element);
        if (growing_) [[unlikely]]
            growing_->count_insertion(hash);
        return {entry_of(element), true};
    }

    template <class Matches>
    void erase(Waiter& waiter, std::uint32_t hash, Matches matches) {
        pool_.give_back(waiter, detach(hash, matches), hash);
    }

    // Removes an entry, and leaves its element to the caller.
    template <class Matches>
    Element& detach(std::uint32_t hash, Matches matches) {
        const Position position = search(hash, matches);
        ensure(position.entry != nullptr, "an entry is missing from its hash table");
        Element& element = *position.link->get();
        position.link->set(element.next.get());
        if (growing_) [[unlikely]]
            growing_->count_removal(hash);
        return element;
    }

    void prefetch_bucket(std::uint32_t hash) const { prefetch(&bucket(hash)); }

    ElementPool& pool() { return pool_; }
    const ElementPool& pool() const { return pool_; }

private:
    struct Position {
        Link<Element>* link; // To the entry's element, or the null at the end of the chain.
        Entry* entry;
    };

    Link<Element>& bucket(std::uint32_t hash) const {
        if (growing_) [[unlikely]]
            return growing_->bucket(hash);
        return buckets_[hash % bucket_count_];
    }

    template <class Matches>
    Position search(std::uint32_t hash, Matches matches) const {
        charge(Work::probe);
        Link<Element>* link = &bucket(hash);
        while (Element* const element = link->get()) {
            if (element->hash.get() == hash && matches(*entry_of(element)))
                return {link, entry_of(element)};
            link = &element->next;
        }
        return {link, nullptr};
    }

    // Any padding comes first, so that an entry spans the cache lines of one that fills it.
    Entry* entry_of(Element* element) const {
        return reinterpret_cast<Entry*>(reinterpret_cast<std::byte*>(element) + entry_offset_);
    }

    Modulus bucket_count_;
    std::span<Link<Element>> buckets_;
    std::unique_ptr<GrowingBuckets> growing_;
    std::size_t entry_offset_;
    ElementPool pool_;
};

}
