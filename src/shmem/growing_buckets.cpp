#include "pgcontend/shmem/growing_buckets.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

GrowingBuckets::GrowingBuckets(Layout& layout, std::string_view name,
                               std::span<Link<Element>> initial, std::uint32_t partitions,
                               Arena& spare)
    : partition_count_(partitions), partitions_(layout.take<Partition>(name, partitions)),
      initial_(initial), initial_share_(initial.size() / partitions), spare_(spare) {}

Link<Element>& GrowingBuckets::bucket(std::uint32_t hash) const {
    const std::span<Link<Element>> buckets = buckets_of(hash % partition_count_);
    return buckets[hash / partition_count_.divisor() % static_cast<std::uint32_t>(buckets.size())];
}

void GrowingBuckets::make_room(Waiter& waiter, std::uint32_t hash) {
    const std::uint32_t partition = hash % partition_count_;
    if (partitions_[partition].entries.get() > buckets_of(partition).size())
        double_buckets(waiter, partition);
}

std::span<Link<Element>> GrowingBuckets::buckets_of(std::uint32_t partition) const {
    const std::uint32_t doublings = partitions_[partition].doublings.get();
    if (doublings == 0) return initial_.subspan(partition * initial_share_, initial_share_);
    return {partitions_[partition].buckets.get(), initial_share_ << doublings};
}

// Without memory the old array serves on. The arrays left behind add up to less than the last.
void GrowingBuckets::double_buckets(Waiter& waiter, std::uint32_t partition) {
    const std::span<Link<Element>> old = buckets_of(partition);
    std::byte* const doubled = spare_.allocate(waiter, 2 * old.size_bytes());
    if (doubled == nullptr) return;
    partitions_[partition].buckets.set(reinterpret_cast<Link<Element>*>(doubled));
    ++partitions_[partition].doublings.edit();

    charge(Work::scan, old.size());
    for (const Link<Element>& chain : old) {
        for (Element* element = chain.get(); element != nullptr;) {
            Element* const next = element->next.get();
            Link<Element>& head = bucket(element->hash.get());
            element->next.set(head.get());
            head.set(element);
            element = next;
        }
    }
}

}
