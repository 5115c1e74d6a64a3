#pragma once

#include "statement_log.hpp"

#include "pgcontend/engine/model/modelled_server.hpp"
#include "pgcontend/observe/blocking.hpp"

namespace pgcontend::rehearse {

// Writes the timeline from what the backends do, and from looks at the lock table. The migration
// is the workload's last group.
class Watcher final : public BackendListener {
public:
    Watcher(const Settings& settings, const Migration& migration, Timeline& timeline);
    void watch(ModelledServer& server) { server_ = &server; }

    // Begins and ends the stretches of blocking.
    void look();
    // For a migration that is cancelled between its transactions.
    void note_cancellation();
    // ProcSleep's deadlock check cancels an autovacuum that holds the lock that is awaited. And the
    // migration must not retry what cannot succeed.
    std::optional<Slot> session_to_cancel();
    bool is_held_up() const { return stalls_.is_held_up(); }
    // The run ends: first with end(), then the backends abort, and then with close().
    void end() { is_over_ = true; }
    void close();

    void on_begin(Slot slot, const Client& client, const Transaction& transaction) override;
    void on_step(Slot slot, std::size_t index) override;
    void on_wait(Slot slot, WaitEvent event, bool is_waiting) override;
    void on_ending(Slot slot, const Outcome& outcome) override;
    void on_served(Slot slot, const Client& client) override;

private:
    // What a backend is at.
    struct Activity {
        Client client;
        const Transaction* transaction = nullptr; // Null between them.
        std::size_t step = 0;
        Outcome outcome = {};
        Event statement = {}; // Its run of lock steps, if its group runs once.
    };
    using Key = std::tuple<std::uint32_t, std::array<std::uint32_t, 4>, LockMode,
                           std::vector<observe::Blocker>>;

    const ClientGroup& group_of(Slot slot) const {
        return workload_.groups[at_[slot].client.group];
    }
    bool is_migration(Slot slot) const { return &group_of(slot) == &workload_.groups.back(); }
    void on_traffic_wait(Slot slot);
    void invalidate_plans(const Transaction& ddl);
    std::vector<observe::Blocked> blocked() const;
    std::vector<Blocker> named(const std::vector<observe::Blocker>& blockers) const;
    // With several tenants, a name says whose it is.
    std::string of_tenant(const std::string& name, std::uint32_t tenant) const;
    std::string describe(const Relation& relation, std::uint32_t tenant) const;
    std::string describe(const LockTag& tag) const;
    void record(Slot slot, Event::Kind kind, Event event = {});
    void conclude(Verdict verdict);
    bool has_room(std::size_t entries);

    const Migration& migration_;
    const Workload& workload_;
    Timeline& timeline_;
    ModelledServer* server_ = nullptr;
    StallCounter stalls_;
    StatementLog statements_;
    Duration deadlock_timeout_;
    std::optional<std::pair<Duration, Slot>> autovacuum_in_way_; // With the time of the check.
    Oid first_copied_ = UINT32_MAX;   // The lowest OID of the first tenant's relations.
    std::vector<Activity> at_;        // By slot.
    std::map<Key, std::size_t> open_; // Positions in Timeline::blocking.
    std::uint32_t waiters_ = 0;
    bool is_doomed_ = false; // The migration is, and has yet to be cancelled.
    bool is_over_ = false;
    bool is_cut_short_ = false;
};

}
