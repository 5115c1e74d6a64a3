#include "sql_backend.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

std::string only_in_blocks(std::string_view command) {
    return fmt::format("{} can only be used in transaction blocks", command);
}

bool may_follow_an_error(const Statement& statement) {
    return std::holds_alternative<Commit>(statement) ||
           std::holds_alternative<Rollback>(statement) ||
           std::holds_alternative<RollbackTo>(statement);
}

}

SqlBackend::SqlBackend(Cluster& cluster, Slot slot, SharedCatalog& tables, Jitter& jitter)
    : session_(cluster, slot), jitter_(jitter), catalog_(tables, slot),
      tables_(session_.locks, catalog_, connection, jitter),
      defaults_(session_.locks.timeouts()), timeouts_{defaults_, defaults_} {}

void SqlBackend::serve() {
    while (park(connection.server) && connection.query != nullptr) {
        // A cancellation that finds the backend idle is ignored.
        session_.waiter.own().interrupted.store(0, relaxed);
        run(*connection.query);
        jitter_.delay();
        connection.reply(Message::Kind::ready);
    }
    abort();
}

void SqlBackend::run(const Query& query) {
    std::optional<SqlError> error;
    try {
        for (const Statement& statement : query) {
            jitter_.delay();
            run(statement, query.size() == 1);
            if (&statement == &query.back() && !is_in_block()) commit();
            connection.reply(Message::Kind::complete);
        }
    } catch (const SqlError& thrown) {
        // Fibers share the thread's stack of caught exceptions, so none may switch in here.
        error = thrown;
    }
    if (!error) return;
    connection.reply(Message::Kind::error, "ERROR:  " + error->message);
    jitter_.delay();
    fail();
}

void SqlBackend::run(const Statement& statement, bool is_alone) {
    if (block_ == Block::failed && !may_follow_an_error(statement))
        throw SqlError{
            "current transaction is aborted, commands ignored until end of transaction block"};
    if (block_ == Block::none) {
        block_ = is_alone ? Block::single : Block::implicit;
        push_level({});
        require_granted(session_.begin());
    }
    session_.locks.timeouts() = timeouts_.current;
    std::visit([this](const auto& command) { execute(command); }, statement);
}

void SqlBackend::execute(const Begin&) {
    if (is_in_block()) warn("there is already a transaction in progress");
    block_ = Block::open;
}

void SqlBackend::execute(const Commit&) {
    if (!is_in_block()) warn("there is no transaction in progress");
    if (block_ == Block::failed)
        abort();
    else
        commit();
}

void SqlBackend::execute(const Rollback&) {
    if (!is_in_block()) warn("there is no transaction in progress");
    abort();
}

void SqlBackend::execute(const Savepoint& savepoint) {
    require_block("SAVEPOINT");
    push_level(savepoint.name);
    session_.locks.savepoint();
}

void SqlBackend::execute(const Release& release) {
    require_block("RELEASE SAVEPOINT");
    for (const std::size_t level = level_named(release.name); levels_.size() > level;
         levels_.pop_back())
        session_.locks.release_savepoint();
}

void SqlBackend::execute(const RollbackTo& rollback) {
    require_block("ROLLBACK TO SAVEPOINT");
    restart_level(level_named(rollback.name));
    block_ = Block::open;
}

void SqlBackend::execute(const SetTimeout& set) {
    if (set.local && block_ == Block::single) warn(only_in_blocks("SET LOCAL"));
    const auto assign = [&](Duration LockTimeouts::*timeout) {
        timeouts_.current.*timeout = set.value.value_or(defaults_.*timeout);
        if (!set.local) timeouts_.after_commit.*timeout = timeouts_.current.*timeout;
    };
    if (set.which != SetTimeout::Which::lock) assign(&LockTimeouts::deadlock);
    if (set.which != SetTimeout::Which::deadlock) assign(&LockTimeouts::lock);
}

void SqlBackend::execute(const LockTables& lock) {
    if (block_ == Block::single) throw SqlError{only_in_blocks("LOCK TABLE")};
    tables_.execute(lock);
}

void SqlBackend::require_block(std::string_view command) const {
    if (!is_in_block()) throw SqlError{only_in_blocks(command)};
}

std::size_t SqlBackend::level_named(const std::string& name) const {
    for (std::size_t level = levels_.size(); level-- > 1;)
        if (levels_[level].name == name) return level;
    throw SqlError{fmt::format("savepoint \"{}\" does not exist", name)};
}

void SqlBackend::push_level(std::string_view name) {
    levels_.push_back({name, catalog_.mark(), timeouts_});
}

// The catalog changes before any lock goes, here and below, so that a woken waiter sees the
// outcome.
void SqlBackend::restart_level(std::size_t level) {
    catalog_.undo_to(levels_[level].catalog_mark);
    timeouts_ = levels_[level].timeouts;
    for (std::size_t depth = levels_.size(); depth > level; --depth)
        session_.locks.rollback_to_savepoint();
    levels_.resize(level + 1);
    session_.locks.savepoint();
}

void SqlBackend::commit() {
    block_ = Block::none;
    if (levels_.empty()) return;
    catalog_.commit();
    timeouts_.current = timeouts_.after_commit;
    levels_.clear();
    session_.end(Ending::commit);
}

void SqlBackend::abort() {
    block_ = Block::none;
    if (levels_.empty()) return;
    catalog_.undo_to(0);
    timeouts_ = levels_.front().timeouts;
    levels_.clear();
    session_.end(Ending::abort);
}

// An error undoes the innermost level at once, without waiting for the client's ROLLBACK.
void SqlBackend::fail() {
    const bool stays_in_block = is_in_block();
    if (levels_.size() > 1)
        restart_level(levels_.size() - 1);
    else
        abort();
    if (stays_in_block) block_ = Block::failed;
}

void SqlBackend::warn(std::string_view text) {
    connection.reply(Message::Kind::notice, fmt::format("WARNING:  {}", text));
}

}
