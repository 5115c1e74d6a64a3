#include "program.hpp"

#include "ballast.hpp"

namespace pgcontend::exploring {

namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t weak_modes = 3;

double sometimes(Random& random, double how_often, double probability) {
    return random.chance(how_often) ? probability : 0;
}

}

Mix::Mix(Random& random, std::uint32_t buffers)
    : actors(2 + random.below(most_actors - 1)), objects(1 + random.below(Schema::partition_3)),
      pages(buffers + random.below(4)), page_work(std::array{0.0, 0.0, 0.4, 1.0}[random.below(4)]),
      strong(std::array{0.1, 0.3, 0.7}[random.below(3)]), nowait(sometimes(random, 0.4, 0.3)),
      session(sometimes(random, 0.3, 0.2)), timeout(sometimes(random, 0.3, 0.5)),
      scan(sometimes(random, 0.2, 0.15)), savepoint(sometimes(random, 0.4, 0.25)),
      release(sometimes(random, 0.4, 0.2)), await(sometimes(random, 0.25, 0.1)),
      cancel(sometimes(random, 0.2, 0.1)), idle(sometimes(random, 0.6, 0.2)),
      reread(sometimes(random, 0.3, 0.3)), cursors(sometimes(random, 0.2, 0.15)),
      shed(sometimes(random, 0.5, 0.5)) {}

void Program::load_ballast(std::uint32_t most) {
    ballast_ =
        crowd_fast_path(session_.locks, session_.counters.locks, stage_.schema, most, random_);
}

void Program::run() {
    for (std::uint32_t left = 1 + random_.below(4); left > 0; --left) {
        transaction();
        maybe_idle();
        maybe_idle();
    }
    end(Ending::disconnect);
}

void Program::transaction() {
    // On either side of the deadlock check.
    LockTimeouts& timeouts = session_.locks.timeouts();
    timeouts.deadlock = 1s;
    timeouts.lock = random_.chance(mix_.timeout) ? 500ms + 1s * random_.below(2) : 0ms;

    interleaver_.note("begins");
    bool is_sound = accept(session_.locks.begin_transaction(), now(), false);
    if (is_sound) stage_.locks.began(actor_);
    for (std::uint32_t left = 1 + random_.below(7); left > 0 && is_sound; --left) {
        is_sound = act();
        if (!is_sound && depth_ > 0) {
            roll_back_savepoint();
            is_sound = true;
        }
        if (is_sound) maybe_idle();
    }
    end(is_sound && random_.chance(0.8) ? Ending::commit : Ending::abort);
}

bool Program::act() {
    if (random_.chance(mix_.page_work)) return use_pages();
    if (random_.chance(mix_.savepoint)) use_savepoint();
    if (random_.chance(mix_.release)) release_one();
    if (!ballast_.empty() && random_.chance(mix_.shed)) shed_ballast();
    if (random_.chance(mix_.cancel)) cancel_another();
    if (random_.chance(mix_.await)) return await_transactions();
    return random_.chance(mix_.scan) ? scan_partitions() : lock_something();
}

bool Program::lock_something() {
    const Schema::Object object =
        random_.below(random_.chance(mix_.scan) ? std::uint32_t{Schema::size} : mix_.objects);
    const LockMode mode = random_.chance(mix_.strong)
                              ? all_lock_modes[weak_modes + random_.below(8 - weak_modes)]
                              : all_lock_modes[random_.below(weak_modes)];
    const bool nowait = random_.chance(mix_.nowait);

    // Usually from the top down, as a query does, and then often in the same mode.
    if (const auto parent = Schema::parent(object); parent && random_.chance(0.7)) {
        const LockMode above = random_.chance(0.6) ? mode : LockMode::access_share;
        for (const auto ancestor : {Schema::parent(*parent), parent})
            if (ancestor && !lock({*ancestor, above, LockScope::transaction, depth_}, nowait))
                return false;
    }
    const LockScope scope =
        random_.chance(mix_.session) ? LockScope::session : LockScope::transaction;
    return lock({object, mode, scope, depth_}, nowait);
}

bool Program::scan_partitions() {
    const LockMode mode = all_lock_modes[random_.below(weak_modes)];
    if (!lock({Schema::root, mode, LockScope::transaction, depth_}, false)) return false;
    for (Schema::Object object = Schema::partition_3 + random_.below(8); object < Schema::size;
         ++object)
        if (!lock({object, mode, LockScope::transaction, depth_}, false)) return false;
    return true;
}

bool Program::lock(const Hold& hold, bool nowait) {
    if (interleaver_.is_tracing())
        interleaver_.note("asks for {} on {}{}{}", name(hold.mode), Schema::name(hold.object),
                          hold.scope == LockScope::session ? " for the session" : "",
                          nowait ? " NOWAIT" : "");
    const Instant asked_at = now();
    stage_.locks.requests(actor_, hold);
    const LockResult result =
        session_.locks.acquire({.tag = stage_.schema.tag(hold.object),
                                .mode = hold.mode,
                                .scope = hold.scope,
                                .nowait = nowait,
                                .parent = stage_.schema.parent_oid(hold.object)});
    if (result == LockResult::granted) interleaver_.note("  granted");
    const bool granted = accept(result, asked_at, nowait);
    stage_.locks.answered(actor_, result);
    return granted;
}

bool Program::await_transactions() {
    interleaver_.note("waits for the running transactions");
    const Instant asked_at = now();
    stage_.locks.awaits_transactions(actor_);
    const LockResult result = session_.locks.await_transactions();
    if (result == LockResult::granted) interleaver_.note("  they have ended");
    const bool granted = accept(result, asked_at, false);
    stage_.locks.answered(actor_, result);
    return granted;
}

// Counts an error, and checks what the caller alone can know about it.
bool Program::accept(LockResult result, Instant asked_at, bool nowait) {
    const auto error = [&](std::string_view text, std::uint64_t& count, bool has_cause) {
        interleaver_.note("  error: {}", text);
        ++count;
        if (!has_cause)
            interleaver_.fail(fmt::format("backend {} got \"{}\" for no reason", actor_, text));
        return false;
    };
    Reach& met = stage_.reach;
    const Duration timeout = session_.locks.timeouts().lock;
    switch (result) {
    case LockResult::granted:
        break;
    case LockResult::not_available:
        return error("not available", met.refusals, nowait);
    case LockResult::timed_out:
        return error("lock timeout", met.timeouts,
                     !nowait && timeout != 0s && now() - asked_at >= timeout);
    case LockResult::deadlock:
        return error("deadlock", met.deadlocks, !nowait);
    case LockResult::out_of_shared_memory:
        return error("out of shared memory", met.full_lock_tables, stage_.may_fill_lock_table);
    case LockResult::interrupted:
        error("canceled", met.interrupts, session_.waiter.is_interrupted());
        session_.waiter.own().interrupted.store(0, relaxed);
        return false;
    }
    return true;
}

bool Program::use_pages() {
    const std::vector<PageObserver::Pin>& pins = stage_.pages.pins(actor_);
    while (!pins.empty() && random_.chance(0.6))
        unpin(random_.below(static_cast<std::uint32_t>(pins.size())));

    const std::uint32_t block = random_.below(mix_.pages);
    if (random_.chance(mix_.cursors)) {
        // Often all that the pool can hold, which overflows a pin array of any size.
        for (std::uint32_t left = random_.chance(0.5) ? mix_.pages : block; left > 0; --left)
            if (!use_page(left - 1)) return false;
    } else if (random_.chance(mix_.reread)) {
        // Enough to reach the highest usage count, and then to be marked hot.
        for (unsigned use = 0; use <= BufferState::max_usage; ++use) {
            if (!use_page(block)) return false;
            unpin(pins.size() - 1);
        }
    }
    return use_page(block);
}

bool Program::use_page(std::uint32_t block) {
    const PageTag page = PageTag::of(stage_.schema.tag(Schema::root).relation_oid(), block);
    interleaver_.note("pins page {}", page.block);
    const PinResult pin = session_.buffers.pin(page);
    if (pin.status != PinResult::Status::pinned) {
        const bool is_full = pin.status == PinResult::Status::no_unpinned_buffers;
        interleaver_.note("  error: {}", is_full ? "no unpinned buffers" : "I/O failed");
        stage_.reach.full_pools += is_full ? 1 : 0;
        stage_.reach.failed_reads += pin.status == PinResult::Status::read_failed ? 1 : 0;
        stage_.reach.failed_writes += pin.status == PinResult::Status::write_failed ? 1 : 0;
        return false;
    }
    const bool changes = random_.chance(0.4);
    interleaver_.note("  {} it in buffer {}", changes ? "changes" : "reads", pin.buffer);
    stage_.pages.pinned(actor_, {pin.buffer, page});
    stage_.reach.hot_pins += stage_.pages.has_hot_pin(actor_, pin.buffer) ? 1 : 0;
    if (changes)
        session_.buffers.change(pin.buffer, page);
    else
        session_.buffers.read(pin.buffer, page);
    return true;
}

void Program::use_savepoint() {
    if (depth_ == 0 || random_.chance(0.4)) {
        interleaver_.note("sets a savepoint");
        session_.locks.savepoint();
        ++depth_;
    } else if (random_.chance(0.5)) {
        roll_back_savepoint();
    } else {
        interleaver_.note("releases its savepoint");
        session_.locks.release_savepoint();
        stage_.locks.releases_savepoint(actor_, depth_--);
    }
}

void Program::roll_back_savepoint() {
    interleaver_.note("rolls back to its savepoint");
    stage_.locks.releases(actor_, [&](const Hold& hold) {
        return hold.scope == LockScope::transaction && hold.depth == depth_;
    });
    session_.locks.rollback_to_savepoint();
    stage_.locks.released(actor_);
    --depth_;
}

void Program::release_one() {
    const std::vector<Hold>& holds = stage_.locks.holds(actor_);
    if (holds.empty()) return;
    const Hold* const chosen = &holds[random_.below(static_cast<std::uint32_t>(holds.size()))];
    const Hold hold = *chosen;
    if (hold.scope == LockScope::transaction && hold.depth != depth_) return;

    interleaver_.note("releases {} on {}", name(hold.mode), Schema::name(hold.object));
    stage_.locks.releases(actor_, [&](const Hold& other) { return &other == chosen; });
    if (!session_.locks.release(stage_.schema.tag(hold.object), hold.mode, hold.scope))
        interleaver_.fail(fmt::format("backend {} could not release a lock that it holds", actor_));
    stage_.locks.released(actor_);
}

void Program::shed_ballast() {
    interleaver_.note("releases a lock on another relation");
    shed_one(session_.locks, ballast_, random_);
}

void Program::cancel_another() {
    const Actor other = (actor_ + 1 + random_.below(mix_.actors - 1)) % mix_.actors;
    interleaver_.note("cancels backend {}", other);
    stage_.cluster.wait_slots()[other].interrupt();
}

void Program::unpin(std::size_t index) {
    const PageObserver::Pin pin = stage_.pages.unpins(actor_, index);
    interleaver_.note("unpins page {}", pin.page.block);
    if (random_.chance(0.3))
        session_.buffers.read_and_unpin(pin.buffer, pin.page);
    else
        session_.buffers.unpin(pin.buffer);
}

void Program::unpin_all() {
    while (!stage_.pages.pins(actor_).empty())
        unpin(0);
    session_.buffers.check_for_leaks();
}

void Program::maybe_idle() {
    if (!random_.chance(mix_.idle)) return;
    interleaver_.note("is idle");
    interleaver_.idle(1ms * (1U << random_.below(13)));
}

void Program::end(Ending ending) {
    unpin_all();
    interleaver_.note("{}", ending == Ending::commit  ? "commits"
                            : ending == Ending::abort ? "aborts"
                                                      : "disconnects");
    stage_.locks.ends_transaction(actor_);
    stage_.locks.releases(actor_, [&](const Hold& hold) {
        return hold.scope == LockScope::transaction || ending == Ending::disconnect ||
               (ending == Ending::abort && hold.object != Schema::advisory);
    });
    session_.locks.release_all(ending);
    stage_.locks.released(actor_);
    depth_ = 0;
    if (ending != Ending::commit) ballast_.clear();
}

}
