#pragma once

#include "interleaver.hpp"
#include "schema.hpp"

namespace pgcontend::exploring {

// Judges a lock manager by its calls and their results alone, so it suits any design.
//
// A call takes effect at some unknown moment between its start and its return. So a lock is surely
// held from the return of its grant to the start of its release, and perhaps held from the start of
// the request to the return of the release. A fault is proved by the first, and excused by the
// second.
class LockObserver {
public:
    using Object = Schema::Object;

    struct Hold {
        Object object;
        LockMode mode;
        LockScope scope;
        std::uint32_t depth; // Of the savepoint that owns it.
    };

    explicit LockObserver(Interleaver& interleaver) : interleaver_(interleaver) {}

    void began(Actor actor);
    void requests(Actor actor, const Hold& hold);
    void awaits_transactions(Actor actor);
    // Ends either of those two calls.
    void answered(Actor actor, LockResult result);

    // Before a call that releases the holds that `goes` selects, and after it.
    void releases(Actor actor, const std::function<bool(const Hold&)>& goes);
    void released(Actor actor);
    void ends_transaction(Actor actor) { backends_[actor].transaction = 0; }
    void releases_savepoint(Actor actor, std::uint32_t depth);

    const std::vector<Hold>& holds(Actor actor) const { return backends_[actor].holds; }

    // What it holds and what it wants, for a person.
    std::string describe(Actor actor) const;

    // While no backend can run: whether this one has something to wait for.
    bool is_blocked(Actor actor) const;

private:
    using Modes = std::array<std::uint8_t, Schema::size>; // A mask for each object.
    using Actors = std::uint32_t;                         // A mask.
    using Graph = std::array<Actors, most_actors>;

    struct Call {
        std::optional<Hold> request; // Nothing: it awaits transactions.
        std::array<std::uint32_t, most_actors> awaited{};
        bool met_conflict = false;
        bool met_deadlock = false;
    };
    struct Backend {
        std::vector<Hold> holds;
        Modes surely{};
        Modes perhaps{};
        // The step until which each mode was last held.
        std::array<std::array<std::uint32_t, all_lock_modes.size()>, Schema::size> held_until{};
        std::uint32_t transaction = 0; // Surely running.
        std::optional<Call> call;
    };

    void grant(Actor actor, const Hold& hold);
    void note_excuses();
    Actors holders_against(Actor actor) const;
    Actors waiters_against(Actor actor) const;
    Actors transactions_against(Actor actor) const;

    Interleaver& interleaver_;
    std::array<Backend, most_actors> backends_;
    std::uint32_t transactions_ = 0;
};

}
