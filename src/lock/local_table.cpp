#include "pgcontend/lock/local_table.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {

std::uint32_t LocalLockTable::hash_of(const LockTag& tag, LockMode mode) const {
    if (is_dense_) {
        const std::uint64_t folded = tag.field2 + (std::uint64_t{tag.field1} << 32) +
                                     tag.field3 * 0x1'0000'0F4DULL +
                                     (std::uint64_t{number(mode)} << 28);
        return static_cast<std::uint32_t>(folded * 0x9E3779B97F4A7C15 >> 32);
    }
    charge(Work::hash);
    const auto words = std::bit_cast<std::array<std::uint32_t, 4>>(tag);
    return hash_words(std::array{words[0], words[1], words[2], words[3], number(mode)});
}

LocalLock* LocalLockTable::find(const LockTag& tag, LockMode mode, std::uint32_t hash) const {
    charge(Work::probe);
    LocalLock* entry = buckets_[bucket_of(hash)];
    while (entry != nullptr &&
           (entry->own_hash != hash || entry->mode != mode || entry->tag.tag != tag))
        entry = entry->next;
    return entry;
}

[[gnu::flatten]] LocalLock& LocalLockTable::find_or_add(const LockTag& tag, LockMode mode) {
    const std::uint32_t hash = hash_of(tag, mode);
    if (LocalLock* const found = find(tag, mode, hash)) return *found;

    if (++size_ > buckets_.size()) double_buckets();
    LocalLock& entry = allocate();
    // An entry is erased with no transaction holds, no place in the journal and nothing kept.
    entry.tag.tag = tag;
    entry.mode = mode;
    entry.closes_fast_path = false;
    entry.is_listed = true;
    entry.session_holds = 0;
    entry.proclock = nullptr;
    entry.own_hash = hash;
    link(entry);
    return entry;
}

// RemoveLocalLock hashes the key again.
[[gnu::flatten]] void LocalLockTable::erase(LocalLock& entry) {
    charge(Work::probe);
    entry.is_listed = false;
    LocalLock** link =
        &buckets_[bucket_of(is_dense_ ? entry.own_hash : hash_of(entry.tag.tag, entry.mode))];
    while (*link != &entry)
        link = &(*link)->next;
    *link = std::exchange(entry.next, unused_);
    unused_ = &entry;
    // The next transaction then uses the entries in the order of their addresses.
    if (--size_ == 0) {
        unused_ = nullptr;
        handed_out_ = 0;
    }
}

LocalLock& LocalLockTable::allocate() {
    if (unused_ != nullptr) return *std::exchange(unused_, unused_->next);
    if (handed_out_ == entries_.size()) entries_.emplace_back();
    return entries_[handed_out_++];
}

void LocalLockTable::link(LocalLock& entry) {
    entry.next = std::exchange(buckets_[bucket_of(entry.own_hash)], &entry);
}

[[gnu::noinline]] void LocalLockTable::double_buckets() {
    for (LocalLock* entry : std::exchange(buckets_, std::vector<LocalLock*>(2 * buckets_.size())))
        while (entry != nullptr)
            link(*std::exchange(entry, entry->next));
}

}
