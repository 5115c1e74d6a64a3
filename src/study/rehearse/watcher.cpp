#include "watcher.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::rehearse {
namespace {

bool is_copied(const Relation& relation) {
    return !relation.shared && relation.oid >= Tenants::first_user_oid;
}

}

Watcher::Watcher(const LockTable& table, const Workload& workload, Timeline& timeline)
    : table_(table), timeline_(timeline), tenants_(workload.tenants), name_of_(table.backends()) {
    for (const Relation& relation : workload.relations) {
        relations_.emplace(relation.oid, &relation);
        if (is_copied(relation)) first_copied_ = std::min(first_copied_, relation.oid);
    }
}

Watcher::Name Watcher::add_name(std::string name) {
    names_.push_back(std::move(name));
    return static_cast<Name>(names_.size() - 1);
}

Lock* Watcher::awaited_by(Slot slot) const {
    const ProcLock* const own = table_.wait_of(slot).proclock.get();
    return own == nullptr ? nullptr : own->lock.get();
}

// A waiter is blocked by the other holders of a conflicting mode, and by those ahead of it that
// await one. Both are tallied by name for each mode, so a long queue takes one pass.
template <class Visit>
void Watcher::for_each_waiter(Lock& lock, Visit visit) const {
    using Tally = std::map<std::pair<Name, bool>, std::uint32_t>;
    std::array<Tally, all_lock_modes.size() + 1> against;
    const ModeSet awaited = lock.awaited_modes.get();
    for (const ProcLock& holder : lock.proclocks)
        for (const LockMode mode : awaited)
            if (holder.held.get().conflicts_with(mode))
                ++against[number(mode)][{name_of_[holder.slot.get()], true}];

    Rivals rivals;
    for (const LockWait& wait : lock.queue) {
        const Slot slot = table_.slot_of(wait);
        const LockMode own_mode = wait.mode.get();
        const ModeSet held = wait.proclock.get()->held.get();
        rivals.clear();
        for (const auto& [rival, sessions] : against[number(own_mode)]) {
            const bool counts_itself =
                rival == std::pair(name_of_[slot], true) && held.conflicts_with(own_mode);
            if (sessions > 1 || !counts_itself) rivals.push_back(rival);
        }
        visit(slot, own_mode, rivals);
        for (const LockMode mode : awaited)
            if (conflict(own_mode, mode) && !held.conflicts_with(mode))
                ++against[number(mode)][{name_of_[slot], false}];
    }
}

std::vector<Blocker> Watcher::named(const Rivals& rivals) const {
    std::vector<Blocker> blockers;
    for (const auto& [name, holds] : rivals)
        blockers.push_back({names_[name], holds});
    return blockers;
}

std::vector<Blocker> Watcher::blockers_of(Slot slot) const {
    std::vector<Blocker> blockers;
    for_each_waiter(*awaited_by(slot), [&](Slot waiter, LockMode, const Rivals& rivals) {
        if (waiter == slot) blockers = named(rivals);
    });
    return blockers;
}

std::string Watcher::of_tenant(const std::string& name, std::uint32_t tenant) const {
    return tenants_.count == 1 ? name : fmt::format("{} of tenant {}", name, tenant);
}

std::string Watcher::describe(const Relation& relation, std::uint32_t tenant) const {
    return is_copied(relation) ? of_tenant(relation.name, tenant) : relation.name;
}

std::string Watcher::describe(const LockTag& tag) const {
    const auto relation = [&] {
        const Oid oid = tag.relation_oid();
        const std::uint32_t tenant = tenants_.count > 1 && oid > first_copied_
                                         ? (oid - first_copied_) / tenants_.oid_stride
                                         : 0;
        const auto found = relations_.find(oid - tenant * tenants_.oid_stride);
        return found != relations_.end() ? describe(*found->second, tenant)
                                         : fmt::format("relation {}", oid);
    };
    switch (tag.type) {
    case LockTagType::relation:
        return relation();
    case LockTagType::page:
        return fmt::format("page {} of {}", tag.field3, relation());
    case LockTagType::transaction:
        return fmt::format("transaction {}", tag.field1);
    case LockTagType::virtual_transaction:
        return fmt::format("virtual transaction {}/{}", tag.field1, tag.field2);
    case LockTagType::object:
        return fmt::format("object {} of class {}", tag.field3, tag.field2);
    case LockTagType::advisory:
        break;
    }
    return fmt::format("advisory key {}",
                       static_cast<std::int64_t>(std::uint64_t{tag.field2} << 32 | tag.field3));
}

bool Watcher::has_room(std::size_t entries) {
    constexpr std::size_t max_entries = 100'000;
    if (entries >= max_entries && !std::exchange(is_cut_short_, true))
        timeline_.notes.emplace_back("only the first 100,000 events and stretches of blocking are "
                                     "listed; the totals cover the whole run");
    return entries < max_entries;
}

void Watcher::record(Event event) {
    if (has_room(timeline_.events.size())) timeline_.events.push_back(std::move(event));
}

void Watcher::look(Duration time) {
    std::map<Key, std::uint32_t> seen;
    for (Slot slot = 0; slot < name_of_.size(); ++slot) {
        Lock* const lock = awaited_by(slot);
        if (lock == nullptr || table_.slot_of(*lock->queue.begin()) != slot) continue;
        const auto tag = std::bit_cast<std::array<std::uint32_t, 4>>(lock->tag.get());
        for_each_waiter(*lock, [&](Slot waiter, LockMode mode, const Rivals& rivals) {
            ++seen[{name_of_[waiter], tag, mode, rivals}];
        });
    }

    std::vector<Blocking>& blocking = timeline_.blocking;
    for (const auto& [key, position] : open_)
        blocking[position].until = time;
    std::erase_if(open_, [&](const auto& entry) { return !seen.contains(entry.first); });
    for (const auto& [key, sessions] : seen) {
        if (const auto found = open_.find(key); found != open_.end()) {
            blocking[found->second].sessions = std::max(blocking[found->second].sessions, sessions);
        } else if (has_room(blocking.size())) {
            const auto& [name, tag, mode, rivals] = key;
            open_.emplace(key, blocking.size());
            blocking.push_back({time, time, names_[name], sessions,
                                describe(std::bit_cast<LockTag>(tag)), mode, named(rivals)});
        }
    }
}

void Watcher::close(Duration time) {
    for (const auto& [key, position] : std::exchange(open_, {}))
        timeline_.blocking[position].until = time;
}

}
