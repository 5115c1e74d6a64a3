#pragma once

#include "pgcontend/shmem/element_pool.hpp"
#include "pgcontend/shmem/hash.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

// The buckets of a partitioned hash table that keeps its chains short however it grows. dynahash
// never splits a partitioned table's buckets, since all partitions share one array. Here each
// partition has its own, so it can double it under its own LWLock, which every call expects held.
class GrowingBuckets {
public:
    // The partitions start with equal parts of `initial`.
    GrowingBuckets(Layout& layout, std::string_view name, std::span<Link<Element>> initial,
                   std::uint32_t partitions, Arena& spare);

    Link<Element>& bucket(std::uint32_t hash) const;
    // Doubles the partition's buckets if its entries outnumber them.
    void make_room(Waiter& waiter, std::uint32_t hash);
    void count_insertion(std::uint32_t hash) {
        ++partitions_[hash % partition_count_].entries.edit();
    }
    void count_removal(std::uint32_t hash) {
        --partitions_[hash % partition_count_].entries.edit();
    }

private:
    struct alignas(cache_line_bytes) Partition {
        Link<Link<Element>> buckets; // Null until the first doubling.
        Shared<std::uint32_t> doublings;
        Shared<std::uint32_t> entries;
    };

    std::span<Link<Element>> buckets_of(std::uint32_t partition) const;
    void double_buckets(Waiter& waiter, std::uint32_t partition);

    Modulus partition_count_;
    std::span<Partition> partitions_;
    std::span<Link<Element>> initial_;
    std::size_t initial_share_;
    Arena& spare_;
};

}
