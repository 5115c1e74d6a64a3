#include "lock_observer.hpp"

namespace pgcontend::exploring {

namespace {

constexpr std::uint8_t bit(LockMode mode) {
    return static_cast<std::uint8_t>(1U << (number(mode) - 1));
}

// The table in PostgreSQL's manual, and on purpose not the kernel's copy. AccessShare is rightmost.
constexpr std::uint8_t conflicts(LockMode mode) {
    constexpr std::array<std::uint8_t, 8> table{0b1000'0000, 0b1100'0000, 0b1111'0000, 0b1111'1000,
                                                0b1110'1100, 0b1111'1100, 0b1111'1110, 0b1111'1111};
    return table[number(mode) - 1];
}

constexpr bool has(std::uint32_t actors, Actor actor) {
    return (actors >> actor & 1) != 0;
}

template <class Graph>
Graph reachable(Graph edges) {
    for (Actor via = 0; via < most_actors; ++via)
        for (auto& from : edges)
            if (has(from, via)) from |= edges[via];
    return edges;
}

}

void LockObserver::began(Actor actor) {
    interleaver_.drain_stores();
    backends_[actor].transaction = ++transactions_;
}

void LockObserver::requests(Actor actor, const Hold& hold) {
    backends_[actor].call = Call{hold};
    backends_[actor].perhaps[hold.object] |= bit(hold.mode);
    note_excuses();
}

void LockObserver::awaits_transactions(Actor actor) {
    Call call;
    for (Actor other = 0; other < most_actors; ++other)
        call.awaited[other] = other == actor ? 0 : backends_[other].transaction;
    backends_[actor].call = call;
    note_excuses();
}

void LockObserver::answered(Actor actor, LockResult result) {
    interleaver_.drain_stores();
    const Call call = *backends_[actor].call;
    if (result == LockResult::not_available && !call.met_conflict)
        interleaver_.fail(fmt::format("backend {}'s NOWAIT request was refused, though nobody held "
                                      "or wanted a conflicting mode",
                                      actor));
    if (result == LockResult::deadlock && !call.met_deadlock)
        interleaver_.fail(fmt::format("backend {} was told of a deadlock that never was", actor));
    if (result == LockResult::granted && transactions_against(actor) != 0)
        interleaver_.fail(
            fmt::format("backend {} stopped waiting for a transaction that still runs", actor));
    if (result == LockResult::granted && call.request) grant(actor, *call.request);
    backends_[actor].call.reset();
}

void LockObserver::grant(Actor actor, const Hold& hold) {
    for (Actor other = 0; other < most_actors; ++other) {
        for (const LockMode mode : all_lock_modes) {
            if (other == actor || (conflicts(hold.mode) & bit(mode)) == 0) continue;
            const Backend& rival = backends_[other];
            if ((rival.surely[hold.object] & bit(mode)) != 0)
                interleaver_.fail(fmt::format(
                    "conflicting locks: backend {} was granted {} on {} while backend {} holds {}",
                    actor, name(hold.mode), Schema::name(hold.object), other, name(mode)));
            // A grant must happen after each conflicting hold, or the lock protects nothing.
            const std::uint32_t until = rival.held_until[hold.object][number(mode) - 1];
            if (!interleaver_.order().precedes({other, until}, actor))
                interleaver_.fail(fmt::format(
                    "too weak an ordering: backend {} was granted {} on {}, and nothing orders "
                    "that after what backend {} did under {} until step {}",
                    actor, name(hold.mode), Schema::name(hold.object), other, name(mode), until));
        }
    }
    backends_[actor].holds.push_back(hold);
    backends_[actor].surely[hold.object] |= bit(hold.mode);
}

void LockObserver::releases(Actor actor, const std::function<bool(const Hold&)>& goes) {
    Backend& backend = backends_[actor];
    const std::uint32_t step = interleaver_.mark().step;
    std::vector<Hold> kept;
    backend.surely = {};
    for (const Hold& hold : backend.holds) {
        if (goes(hold)) {
            backend.held_until[hold.object][number(hold.mode) - 1] = step;
        } else {
            kept.push_back(hold);
            backend.surely[hold.object] |= bit(hold.mode);
        }
    }
    backend.holds = std::move(kept);
}

void LockObserver::released(Actor actor) {
    interleaver_.drain_stores();
    backends_[actor].perhaps = backends_[actor].surely;
}

void LockObserver::releases_savepoint(Actor actor, std::uint32_t depth) {
    for (Hold& hold : backends_[actor].holds)
        if (hold.depth == depth) --hold.depth;
}

std::string LockObserver::describe(Actor actor) const {
    const Backend& backend = backends_[actor];
    std::string held;
    for (Object object = 0; object < Schema::size; ++object)
        for (const LockMode mode : all_lock_modes)
            if ((backend.surely[object] & bit(mode)) != 0)
                held += fmt::format("{} {} on {}", held.empty() ? "" : ",", name(mode),
                                    Schema::name(object));
    std::string text = "holds" + (held.empty() ? " no lock" : held);
    if (!backend.call) return text;
    const std::optional<Hold>& wanted = backend.call->request;
    return text + (wanted ? fmt::format("; wants {} on {}", name(wanted->mode),
                                        Schema::name(wanted->object))
                          : "; waits for the running transactions");
}

// Only the start of a call can begin a conflict or close a cycle. A victim must be in a cycle, and
// must lead to one that no reordering of queues can undo.
void LockObserver::note_excuses() {
    Graph hard{};
    Graph any{};
    for (Actor actor = 0; actor < most_actors; ++actor) {
        std::optional<Call>& call = backends_[actor].call;
        if (!call) continue;
        // Which transactions a call awaits is settled during it, so any may be among them.
        hard[actor] = call->request ? holders_against(actor) : (1U << most_actors) - 1;
        hard[actor] &= ~(1U << actor);
        any[actor] = hard[actor] | waiters_against(actor);
        for (Actor other = 0; other < most_actors && call->request; ++other)
            call->met_conflict |=
                other != actor && (backends_[other].perhaps[call->request->object] &
                                   conflicts(call->request->mode)) != 0;
    }
    hard = reachable(hard);
    any = reachable(any);
    for (Actor actor = 0; actor < most_actors; ++actor)
        for (Actor other = 0; other < most_actors && has(any[actor], actor); ++other)
            backends_[actor].call->met_deadlock |=
                has(any[actor], other) && has(hard[other], other);
}

// Waiters may queue behind each other, but some holder must be at the head of it all.
bool LockObserver::is_blocked(Actor actor) const {
    if (!backends_[actor].call) return false;
    if (!backends_[actor].call->request) {
        // It may also have found a transaction that began during the call.
        for (Actor other = 0; other < most_actors; ++other)
            if (other != actor && backends_[other].transaction != 0) return true;
        return false;
    }
    Graph queued{};
    for (Actor other = 0; other < most_actors; ++other)
        queued[other] = waiters_against(other);
    const Actors ahead = reachable(queued)[actor] | 1U << actor;
    for (Actor other = 0; other < most_actors; ++other)
        if (has(ahead, other) && holders_against(other) != 0) return true;
    return false;
}

LockObserver::Actors LockObserver::holders_against(Actor actor) const {
    const Hold& wanted = *backends_[actor].call->request;
    Actors found = 0;
    for (Actor other = 0; other < most_actors; ++other)
        if (other != actor &&
            (backends_[other].surely[wanted.object] & conflicts(wanted.mode)) != 0)
            found |= 1U << other;
    return found;
}

LockObserver::Actors LockObserver::waiters_against(Actor actor) const {
    const std::optional<Call>& own = backends_[actor].call;
    Actors found = 0;
    for (Actor other = 0; other < most_actors && own && own->request; ++other) {
        const std::optional<Call>& call = backends_[other].call;
        if (other != actor && call && call->request &&
            call->request->object == own->request->object &&
            (bit(call->request->mode) & conflicts(own->request->mode)) != 0)
            found |= 1U << other;
    }
    return found;
}

LockObserver::Actors LockObserver::transactions_against(Actor actor) const {
    Actors found = 0;
    for (Actor other = 0; other < most_actors; ++other) {
        const std::uint32_t awaited = backends_[actor].call->awaited[other];
        if (awaited != 0 && awaited == backends_[other].transaction) found |= 1U << other;
    }
    return found;
}

}
