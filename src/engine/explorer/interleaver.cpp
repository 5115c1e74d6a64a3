// Half of the schedules pick a backend at random after a turn of random length. The others follow
// PCT (Burckhardt, Kothari, Musuvathi and Nagarakatte): the backend with the highest priority runs,
// and at a few random steps it drops to the lowest. That leaves one backend stalled at an arbitrary
// access while the others go a long way, which random turns hardly ever do.

#include "interleaver.hpp"

#include <algorithm>
#include <cstdlib>

namespace pgcontend::exploring {

namespace {

// A schedule takes some thousands, or millions if it searches the largest hashed fast path.
constexpr std::uint32_t most_steps = 50'000'000;

constexpr Fibers::Id fiber_of(Actor actor) {
    return actor + 1;
}

}

Interleaver::Interleaver(Reach& reach, std::vector<std::string>* trace)
    : reach_(reach), trace_(trace) {
    for (Actor actor = 0; actor < most_actors; ++actor) {
        fibers_.spawn([this, actor] {
            for (;;) {
                cast_.play(actor);
                block(State::finished, never);
            }
        });
    }
}

void Interleaver::prepare(std::uint64_t seed, std::span<std::byte> segment,
                          std::vector<Region> regions) {
    segment_ = segment;
    regions_ = std::move(regions);
    order_.reset(segment.size());
    random_ = Random(seed, most_actors);
    now_ = Instant(std::chrono::seconds(1));
    step_ = 0;
    lowest_priority_ = 0;

    by_priority_ = random_.chance(0.5);
    mean_turn_ = by_priority_ ? 100U << random_.below(5) : 2U << random_.below(7);
    mean_haste_ = random_.chance(0.3) ? most_steps : 50U << random_.below(6);
    next_switch_ = steps_from_now(mean_turn_);
    next_haste_ = steps_from_now(mean_haste_);
    fault_rate_ = random_.chance(0.3) ? 0.15 : 0;
    buffers_stores_ = random_.chance(0.5);
}

void Interleaver::run(Cast cast) {
    cast_ = std::move(cast);
    for (Actor actor = 0; actor < cast_.actors; ++actor)
        threads_[actor] = {State::runnable, never, random_.below(1000)};
    dispatch();
    if (failure_) throw Violation(*failure_);
    reach_.accesses += step_;
}

void Interleaver::fail(std::string what) {
    if (in_host()) throw Violation(what);
    failure_ = std::move(what);
    fibers_.switch_to(Fibers::host);
    std::abort(); // Nothing resumes a failed schedule.
}

void Interleaver::on_broken_invariant(std::string_view what) {
    fail(fmt::format("broken invariant: {}", what));
}

void Interleaver::access(const void* address, std::size_t bytes, Access access,
                         std::memory_order order) {
    const std::size_t offset = offset_of(address, bytes);
    if (in_host()) return;
    const HappensBefore::Event event = step();
    if (access == Access::racy_read) return;
    if (buffers_stores_ && access != Access::read && access != Access::load) {
        stores_.drain_rivals(running_, offset, bytes);
        if (access == Access::store && order != std::memory_order_seq_cst)
            return stores_.add(event, segment_.subspan(offset, bytes), offset, order);
        stores_.drain(running_);
    }
    if (access >= Access::load) {
        // A vector load is one of each word.
        for (std::size_t word = 0; word < bytes; word += sizeof(std::uint64_t))
            order_.atomic(event, offset + word, access, order);
        return;
    }

    const bool writes = access == Access::write;
    if (const auto race = order_.plain(event, offset, bytes, writes)) [[unlikely]]
        fail(fmt::format("data race on {}: backend {} {} it at step {}, and nothing orders that "
                         "after backend {}'s {} at step {}",
                         place(offset), running_, writes ? "writes" : "reads", step_,
                         race->earlier.actor, race->earlier_wrote ? "write" : "read",
                         race->earlier.step));
}

void Interleaver::fence(std::memory_order order) {
    if (in_host()) return;
    if (order != std::memory_order_acquire) stores_.drain(running_);
    order_.fence(mark(), order);
}

void Interleaver::drain_stores() {
    if (stores_.is_empty(running_)) return;
    // A buffered store does its harm only if another backend runs just now.
    if (random_.chance(0.05)) next_switch_ = step_;
    step();
    stores_.drain(running_);
}

void Interleaver::pause() {
    if (in_host()) fail("a spinlock is held though no backend is running");
    step();
    stores_.drain(running_);
    give_way();
}

void Interleaver::sleep(Duration time) {
    now_ += time;
    if (in_host()) return;
    step();
    if (random_.chance(0.5)) give_way();
}

bool Interleaver::park(Channel& channel, Instant deadline) {
    if (in_host()) fail("a lock is held though no backend is running");
    step();
    stores_.drain(running_);
    const bool was_posted = channel.wait(fibers_.current(), [&] {
        ++reach_.sleeps;
        if (is_tracing()) note("  sleeps on {}", describe_wait(running_));
        block(State::parked, deadline);
    });
    if (!was_posted) {
        note("  wakes at its timer");
        return false;
    }
    order_.atomic(mark(), offset_of(&channel, 1), Access::load, std::memory_order_acquire);
    return true;
}

void Interleaver::unpark(Channel& channel) {
    if (!in_host()) {
        const HappensBefore::Event event = step();
        stores_.drain(running_);
        order_.atomic(event, offset_of(&channel, 1), Access::update, std::memory_order_release);
    }
    const Fibers::Id fiber = channel.post();
    if (fiber == Fibers::host) return;
    const Actor sleeper = fiber - fiber_of(0);
    note("  wakes backend {}", sleeper);
    threads_[sleeper].state = State::runnable;
}

// What the host reaches while it loads the ballast is raced by nobody, so it does not count.
void Interleaver::mark_reached(std::string_view path) {
    if (!in_host()) ++reach_.rare_paths[path];
}

bool Interleaver::injects(Fault fault) {
    if (!random_.chance(fault_rate_)) return false;
    note("  the {} fails", fault == Fault::page_read ? "read" : "write");
    return true;
}

void Interleaver::idle(Duration time) {
    block(State::idle, now_ + time);
}

// Where a switch may come. Returns the event that follows it.
HappensBefore::Event Interleaver::step() {
    if (step_ >= next_haste_) [[unlikely]] {
        next_haste_ = steps_from_now(mean_haste_);
        fire_next_timer();
    }
    if (step_ >= next_switch_) {
        if (step_ > most_steps) fail("livelock: the backends keep running and never finish");
        next_switch_ = steps_from_now(mean_turn_);
        give_way();
    }
    return mark();
}

void Interleaver::give_way() {
    threads_[running_].priority = --lowest_priority_;
    dispatch();
}

void Interleaver::block(State state, Instant deadline) {
    stores_.drain(running_);
    threads_[running_].state = state;
    threads_[running_].deadline = deadline;
    dispatch();
}

void Interleaver::dispatch() {
    std::optional<Actor> next = choose();
    if (!next) {
        // Sleepers are judged before the clock moves, or a timer would hide a lost wake-up.
        bool some_sleep = false;
        for (Actor actor = 0; actor < cast_.actors; ++actor) {
            if (threads_[actor].state != State::parked) continue;
            some_sleep = true;
            cast_.justify_sleep(actor);
        }
        if (fire_next_timer())
            next = choose();
        else if (some_sleep)
            fail("a deadlock was never broken: every backend that is left sleeps with no timer");
        else
            return fibers_.switch_to(Fibers::host);
    }
    reach_.switches += *next != running_ ? 1 : 0;
    stores_.hide(running_);
    running_ = *next;
    stores_.show(running_);
    fibers_.switch_to(fiber_of(running_));
}

std::optional<Actor> Interleaver::choose() {
    std::array<Actor, most_actors> runnable{};
    std::uint32_t count = 0;
    for (Actor actor = 0; actor < cast_.actors; ++actor)
        if (threads_[actor].state == State::runnable) runnable[count++] = actor;
    if (count == 0) return std::nullopt;
    if (!by_priority_) return runnable[random_.below(count)];
    return std::ranges::max(std::span(runnable).first(count), {},
                            [&](Actor actor) { return threads_[actor].priority; });
}

bool Interleaver::fire_next_timer() {
    const auto due = [](const Thread& thread) {
        const bool waits = thread.state == State::parked || thread.state == State::idle;
        return waits ? thread.deadline : never;
    };
    Thread& first = *std::ranges::min_element(threads_, {}, due);
    if (due(first) == never) return false;
    now_ = std::max(now_, first.deadline);
    first.state = State::runnable;
    return true;
}

std::uint32_t Interleaver::steps_from_now(std::uint32_t mean) {
    return step_ + 1 + random_.below(2 * mean);
}

std::size_t Interleaver::offset_of(const void* address, std::size_t bytes) {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) -
                               reinterpret_cast<std::uintptr_t>(segment_.data());
    if (offset > segment_.size() - bytes) [[unlikely]]
        fail("a link leads outside the segment");
    return offset;
}

// Regions that share a name are numbered in the order of the layout.
std::string Interleaver::place(std::size_t offset) const {
    for (auto region = regions_.begin(); region != regions_.end(); ++region)
        if (offset - region->offset < region->bytes)
            return fmt::format(
                "{}[{}]+{}", region->name,
                std::ranges::count(regions_.begin(), region, region->name, &Region::name),
                offset - region->offset);
    return fmt::format("the segment's tail, at {}", offset);
}

void Interleaver::add_to_trace(std::string_view text) {
    trace_->push_back(fmt::format("{:>7}  backend {}  {}", step_, running_, text));
}

}
