#pragma once

#include "pgcontend/lock/lock_table.hpp"
#include "pgcontend/study/rehearse/rehearse.hpp"

#include <unordered_map>

namespace pgcontend::rehearse {

// Reads the lock table as pg_blocking_pids() does, and writes the timeline's events and blocking.
class Watcher {
public:
    // A number that stands for the name of a session or of a group.
    using Name = std::uint32_t;

    Watcher(const LockTable& table, const Workload& workload, Timeline& timeline);

    Name add_name(std::string name);
    void set_name(Slot slot, Name name) { name_of_[slot] = name; }

    // Null unless the backend is in a lock's queue.
    Lock* awaited_by(Slot slot) const;
    LockMode mode_awaited_by(Slot slot) const { return table_.wait_of(slot).mode.get(); }
    std::vector<Blocker> blockers_of(Slot slot) const;

    // With several tenants, a name says whose it is.
    std::string of_tenant(const std::string& name, std::uint32_t tenant) const;
    std::string describe(const Relation& relation, std::uint32_t tenant) const;
    std::string describe(const LockTag& tag) const;

    void record(Event event);
    // Begins and ends the stretches of blocking.
    void look(Duration time);
    void close(Duration time);

private:
    using Rivals = std::vector<std::pair<Name, bool>>; // With Blocker::holds; sorted and distinct.
    using Key = std::tuple<Name, std::array<std::uint32_t, 4>, LockMode, Rivals>;

    template <class Visit>
    void for_each_waiter(Lock& lock, Visit visit) const;
    std::vector<Blocker> named(const Rivals& rivals) const;
    bool has_room(std::size_t entries);

    const LockTable& table_;
    Timeline& timeline_;
    Tenants tenants_;
    Oid first_copied_ = UINT32_MAX; // The lowest OID of the first tenant's relations.
    std::unordered_map<Oid, const Relation*> relations_;
    std::vector<std::string> names_;
    std::vector<Name> name_of_;       // By slot.
    std::map<Key, std::size_t> open_; // Positions in Timeline::blocking.
    bool is_cut_short_ = false;
};

}
