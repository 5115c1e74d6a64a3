#include "writers.hpp"

#include "pgcontend/observe/blocking.hpp"

#include <algorithm>

namespace pgcontend::exploring {
namespace {

constexpr Oid table_of_rows = first_user_oid;
constexpr std::array row_mode_names{"KEY SHARE", "SHARE", "NO KEY UPDATE", "UPDATE"};

// The table in PostgreSQL's manual, and on purpose not the kernel's rule. KEY SHARE is rightmost.
bool excludes(RowMode a, RowMode b) {
    constexpr std::array<unsigned, 4> table{0b1000, 0b1100, 0b1110, 0b1111};
    return (table.at(static_cast<std::size_t>(a)) >> static_cast<unsigned>(b) & 1) != 0;
}

const char* name_of(RowMode mode) {
    return row_mode_names.at(static_cast<std::size_t>(mode));
}

}

Writers::Writers(Interleaver& interleaver, Reach& reach, Cluster& cluster, Actor actors,
                 Random& random)
    : interleaver_(interleaver), reach_(reach), cluster_(cluster),
      rows_(1 + random.below(most_rows)), idles_(random.chance(0.5) ? 0.2 : 0),
      uses_savepoints_(random.chance(0.4) ? 0.3 : 0), gives_up_(random.chance(0.3) ? 0.3 : 0) {
    const std::uint64_t seed = random.next();
    for (Actor actor = 0; actor < actors; ++actor)
        writers_.emplace_back(cluster, actor, seed);
    for (std::uint32_t row = 0; row < rows_; ++row)
        entries_.at(row) = writers_[0].session.rows.enter({table_of_rows, row});
}

void Writers::run(Actor actor) {
    using namespace std::chrono_literals;
    Writer& own = writers_[actor];
    for (std::uint32_t left = 1 + own.random.below(3); left > 0; --left) {
        own.session.locks.timeouts() = {1s, own.random.chance(gives_up_) ? 500ms : 0ms};
        interleaver_.note("begins");
        bool is_sound = own.session.begin() == LockResult::granted;
        for (std::uint32_t acts = 1 + own.random.below(4); acts > 0 && is_sound; --acts) {
            is_sound = act(actor);
            if (!is_sound && !own.savepoints.empty()) {
                roll_back_savepoint(actor);
                is_sound = true;
            }
            if (own.random.chance(idles_)) interleaver_.idle(1ms * (1U << own.random.below(11)));
        }
        end(actor, is_sound && own.random.chance(0.85) ? Ending::commit : Ending::abort);
        if (own.random.chance(0.5)) check_snapshot(actor);
    }
    if (++finished_ < writers_.size()) return;
    for (RowEntry* const row : std::span(entries_).first(rows_))
        own.session.rows.leave(*row);
}

bool Writers::act(Actor actor) {
    Writer& own = writers_[actor];
    if (own.random.chance(0.3)) check_snapshot(actor);
    if (own.random.chance(uses_savepoints_)) {
        if (own.savepoints.empty() || own.random.chance(0.3)) {
            interleaver_.note("sets a savepoint");
            own.session.savepoint();
            own.savepoints.push_back(own.holds.size());
        } else if (own.random.chance(0.5)) {
            roll_back_savepoint(actor);
        } else {
            interleaver_.note("releases its savepoint");
            own.session.release_savepoint();
            own.savepoints.pop_back();
        }
    }
    const bool is_sound = take_row(actor);
    if (const Xid id = own.session.xact.top_id(); id != 0) phases_.emplace(id, Phase::running);
    return is_sound;
}

bool Writers::take_row(Actor actor) {
    Writer& own = writers_[actor];
    const bool updates = own.random.chance(0.5);
    const Hold hold{own.random.below(rows_),
                    static_cast<RowMode>(updates ? 2 + own.random.below(2) : own.random.below(4)),
                    updates};
    RowRequest asked{.mode = hold.mode,
                     .change = updates ? RowChange::update : RowChange::none,
                     .wait = !updates && own.random.chance(gives_up_) ? WaitPolicy::nowait
                                                                      : WaitPolicy::block,
                     .follows_updates = !updates,
                     .page = PageTag::of(table_of_rows, hold.row / 2)};
    interleaver_.note("{} row {} in {}{}", updates ? "updates" : "locks", hold.row,
                      name_of(hold.mode), asked.wait == WaitPolicy::nowait ? " NOWAIT" : "");
    const PinResult pin = own.session.buffers.pin(asked.page);
    if (pin.status != PinResult::Status::pinned) return false;
    asked.buffer = pin.buffer;

    RowEntry& row = *own.session.rows.enter({table_of_rows, hold.row});
    std::uint32_t version = own.session.rows.visible_version(row);
    const RowResult result = request(actor, row, version, asked);
    if (result.status == RowResult::Status::locked) granted(actor, hold, version);
    own.session.rows.leave(row);
    own.session.buffers.unpin(pin.buffer);
    if (result.status != RowResult::Status::locked) {
        interleaver_.note("  error");
        return false;
    }
    for (const LockStatus& lock : cluster_.lock_status())
        if (lock.slot == actor && lock.tag.type == LockTagType::tuple)
            interleaver_.fail(
                fmt::format("backend {} keeps a tuple lock after it has the row", actor));
    return true;
}

// As under READ COMMITTED.
RowResult Writers::request(Actor actor, RowEntry& row, std::uint32_t& version,
                           const RowRequest& asked) {
    RowLocker& rows = writers_[actor].session.rows;
    RowResult result = rows.attempt(row, version, asked);
    if (result.status != RowResult::Status::moved) return result;
    ++reach_.moved_rows;
    result = rows.lock_newest(row, version, asked);
    if (result.status != RowResult::Status::locked || asked.change == RowChange::none)
        return result;
    result = rows.attempt(row, version, asked);
    if (result.status == RowResult::Status::moved)
        interleaver_.fail(fmt::format("a row moved while backend {} had it locked", actor));
    return result;
}

void Writers::granted(Actor actor, const Hold& hold, std::uint32_t version) {
    interleaver_.note("  has version {}", version);
    for (Actor other = 0; other < writers_.size(); ++other)
        for (const Hold& held : writers_[other].holds)
            if (other != actor && held.row == hold.row && excludes(held.mode, hold.mode))
                interleaver_.fail(fmt::format(
                    "conflicting row locks: backend {} got {} on row {} while backend {} holds {}",
                    actor, name_of(hold.mode), hold.row, other, name_of(held.mode)));

    std::vector<Hold>& holds = writers_[actor].holds;
    if (hold.mode != RowMode::key_share) {
        const auto own_updates = std::ranges::count_if(
            holds, [&](const Hold& held) { return held.row == hold.row && held.updates; });
        if (version != updates_committed_.at(hold.row) + own_updates)
            interleaver_.fail(fmt::format(
                "a lost update: backend {} got version {} of row {}, which is not the newest",
                actor, version, hold.row));
        if (last_update_.at(hold.row) != 0 &&
            cluster_.xact().wal->flushed.peek() <= last_update_.at(hold.row))
            interleaver_.fail(fmt::format(
                "backend {} got row {} before the commit of its last update was flushed", actor,
                hold.row));
    }
    holds.push_back(hold);
}

// A transaction ends at some moment within its call to end(), so only the others prove a fault.
void Writers::check_snapshot(Actor actor) {
    interleaver_.note("takes a snapshot");
    TransactionState& xact = writers_[actor].session.xact;
    const std::map<Xid, Phase> before = phases_;
    const MvccSnapshot& taken = xact.take_snapshot();
    for (const auto& [id, phase] : before) {
        if (phase == Phase::ended && taken.counts_as_running(id))
            interleaver_.fail(
                fmt::format("backend {}'s snapshot misses the end of transaction {}", actor, id));
    }
    for (const auto& [id, phase] : phases_)
        if (id != xact.top_id() && phase == Phase::running && !taken.counts_as_running(id))
            interleaver_.fail(fmt::format(
                "backend {}'s snapshot sees transaction {}, which still runs", actor, id));
    xact.drop_snapshot();
}

void Writers::roll_back_savepoint(Actor actor) {
    interleaver_.note("rolls back to its savepoint");
    Writer& own = writers_[actor];
    own.holds.resize(own.savepoints.back());
    own.savepoints.pop_back();
    own.session.rollback_to_savepoint();
}

void Writers::end(Actor actor, Ending ending) {
    interleaver_.note("{}", ending == Ending::commit ? "commits" : "aborts");
    Writer& own = writers_[actor];
    const Xid id = own.session.xact.top_id();
    for (const Hold& hold : std::exchange(own.holds, {})) {
        if (!hold.updates || ending != Ending::commit) continue;
        ++updates_committed_.at(hold.row);
        last_update_.at(hold.row) = own.session.xact.last_record();
    }
    own.savepoints.clear();
    if (id != 0) phases_[id] = Phase::ending;
    own.session.end(ending);
    if (id != 0) phases_[id] = Phase::ended;
}

// Only a flush sleeps with an LWLock held.
bool Writers::may_sleep(Actor actor) const {
    const std::span<WaitSlot> slots = cluster_.wait_slots();
    if (slots[actor].event == "LWLock:WALWrite"_wait)
        return std::ranges::count(slots, "IO:WalSync"_wait, &WaitSlot::event) > 0;
    return std::ranges::any_of(observe::find_blocked(cluster_.locks().table.contested()),
                               [&](const observe::Blocked& blocked) {
                                   return blocked.request.slot == actor &&
                                          !blocked.blockers.empty();
                               });
}

}
