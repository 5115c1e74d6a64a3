#pragma once

#include "stage.hpp"

#include "pgcontend/backend/session.hpp"

namespace pgcontend::rehearse {

// A session that follows the migration file: the migration itself, or a blocker.
class Actor {
public:
    Actor(Stage& stage, Slot slot, std::string_view name);

    void block(const Script& script);
    void migrate(const Migration& migration);
    void cancel() { session_.waiter.own().interrupt(); }
    // Called around each of its sleeps.
    void notice_wait();

private:
    Verdict migrate_tenant(const Migration& migration);
    Verdict commit_with_retries(const Script& transaction, const Migration& migration);
    LockResult attempt(const Script& script);
    LockResult execute(const Statement& statement);
    LockResult lock(const Relation& relation, std::uint32_t tenant);
    bool rest(Duration time) const { return session_.waiter.wait_until(now() + time); }
    void record(Event::Kind kind, std::size_t locks = 1, std::vector<Blocker> blockers = {});

    Stage& stage_;
    Session session_;
    std::uint32_t tenant_ = 0;
    Event current_; // What it is at.
    bool is_waiting_ = false;
};

}
