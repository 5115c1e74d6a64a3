#include "pgcontend/xact/row_table.hpp"

#include "pgcontend/platform/random.hpp"

namespace pgcontend::inline PGCONTEND_PLATFORM {
namespace {

constexpr std::uint32_t row_partitions = 128;

std::uint32_t hash_of(RowTag tag) {
    return static_cast<std::uint32_t>(Random::mix(std::uint64_t{tag.relation} << 32 | tag.row));
}

auto is_entry_of(RowTag tag) {
    return [tag](const RowEntry& entry) { return entry.tag.get() == tag; };
}

// A backend may have entered one row beyond those that it has stamped. With twice that, a search of
// the freelists cannot come back empty-handed because entries moved meanwhile.
HashTableShape shape_for(std::uint32_t backends, std::uint32_t stamps_each) {
    return {std::size_t{2} * backends * (stamps_each + 1), row_partitions,
            round_up(sizeof(RowEntry), alignof(Element))};
}

}

RowTable::RowTable(Layout& layout, std::uint32_t backends, std::uint32_t stamps_each)
    : stamps_each_(stamps_each),
      partitions_(layout.take<PaddedLWLock>("rows", row_partitions, {"the LWLocks of the rows"})),
      stamps_(layout.take<Shared<Stamp>>("rows", std::size_t{backends} * stamps_each)),
      spare_(layout, "rows", 0), rows_(layout, "rows", shape_for(backends, stamps_each), spare_) {}

// In PostgreSQL all this is part of the page, so a wait here is for its content.
LWLockGuard RowTable::hold(Waiter& waiter, RowTag tag, CallSite site) const {
    return {partitions_[hash_of(tag) % row_partitions], waiter, LWLockMode::exclusive,
            "LWLock:BufferContent"_wait, site};
}

RowEntry* RowTable::enter(Waiter& waiter, RowTag tag) {
    const LWLockGuard guard = hold(waiter, tag);
    const auto [row, is_new] = rows_.find_or_insert(waiter, hash_of(tag), is_entry_of(tag));
    if (row == nullptr) return nullptr;
    if (is_new) {
        row->tag.set(tag);
        row->state.set({});
    }
    ++row->state.edit().users;
    return row;
}

void RowTable::leave(Waiter& waiter, RowEntry& row) {
    const LWLockGuard guard = hold(waiter, row.tag.get());
    leave_held(waiter, row);
}

void RowTable::leave_held(Waiter& waiter, RowEntry& row) {
    const RowTag tag = row.tag.get();
    if (--row.state.edit().users == 0) rows_.erase(waiter, hash_of(tag), is_entry_of(tag));
}

}
