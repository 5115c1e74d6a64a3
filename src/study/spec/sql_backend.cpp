#include "sql_backend.hpp"

#include "pgcontend/config/input_error.hpp"

#include <fmt/core.h>

namespace pgcontend::spec {
namespace {

std::string only_in_blocks(std::string_view command) {
    return fmt::format("{} can only be used in transaction blocks", command);
}

// The server sends its buffer of 8 kB early if it fills, which changes what a blocked step shows.
constexpr std::size_t max_unsent_row_bytes = 6000;

template <class... Kinds>
bool is_one_of(const Statement& statement) {
    return (std::holds_alternative<Kinds>(statement.command) || ...);
}

}

SqlBackend::SqlBackend(Cluster& cluster, Slot slot, Database& database, Jitter& jitter,
                       bool is_session)
    : session_(cluster, slot), database_(database), jitter_(jitter),
      catalog_(database.catalog, slot),
      tables_(session_, catalog_, database.heaps, connection, jitter),
      access_(session_, database.heaps, jitter), advisory_(session_.locks, connection),
      definitions_(database.heaps, access_, tables_, catalog_, is_session),
      rows_(database.heaps, access_, tables_, advisory_),
      defaults_{session_.locks.timeouts().deadlock, session_.locks.timeouts().lock, {}},
      timeouts_{defaults_, defaults_} {
    ++database.connections;
    // Backends that one commit wakes race to their next locks.
    session_.waiter.on_wait = [&jitter](WaitEvent event, bool is_waiting) {
        if (!is_waiting && name(event).type == "Lock") jitter.delay();
    };
}

void SqlBackend::serve() {
    while (park(connection.server) && connection.query != nullptr) {
        // A cancellation that finds the backend idle is ignored.
        session_.waiter.own().interrupted.store(0, relaxed);
        run(*connection.query);
        jitter_.delay();
        connection.reply(Message::Kind::ready);
    }
    abort();
    advisory_.unlock_all();
    if (--database_.connections == 0) access_.forget_tables([](Oid) { return true; });
}

void SqlBackend::run(const Query& query) {
    std::optional<SqlError> error;
    for (const Statement& statement : query) {
        // Fibers share the thread's stack of caught exceptions, so none may switch in a handler.
        try {
            jitter_.delay();
            run(statement, query.size() == 1);
        } catch (const SqlError& thrown) {
            error = thrown;
        } catch (const InputError& refusal) {
            error = SqlError{fmt::format("{}: {}", statement.place, refusal.what())};
            if (!database_.refusal) database_.refusal = error->message;
        }
        if (error) break;
        if (&statement == &query.back() && !is_in_block()) commit();
        connection.reply(Message::Kind::complete, std::exchange(printed_rows_, {}));
    }
    if (!error) return;
    connection.reply(Message::Kind::error, "ERROR:  " + error->message);
    jitter_.delay();
    fail();
}

void SqlBackend::run(const Statement& statement, bool is_alone) {
    if (connection.unsent_row_bytes > max_unsent_row_bytes)
        throw InputError("too many rows come before this statement; give it a step of its own");
    if (block_ == Block::failed && !is_one_of<Commit, Rollback, RollbackTo>(statement))
        throw SqlError{
            "current transaction is aborted, commands ignored until end of transaction block"};
    if (block_ == Block::none) {
        block_ = is_alone ? Block::single : Block::implicit;
        push_level({});
        require_granted(session_.locks, session_.begin());
    }
    const auto [deadlock, lock, limit] = timeouts_.current;
    session_.locks.timeouts() = {deadlock, lock, limit == Duration{} ? never : now() + limit};
    // The snapshot that REPEATABLE READ keeps is taken before any wait for a table.
    if (is_one_of<CreateTable, CreateIndex, DropTable, Select, Insert, Update, Delete>(statement))
        access_.transaction_snapshot();
    std::visit([this](const auto& command) { execute(command); }, statement.command);
}

void SqlBackend::execute(const Begin& begin) {
    if (is_in_block()) warn("there is already a transaction in progress");
    if (begin.isolation && begin.isolation != access_.isolation()) {
        if (access_.has_snapshot())
            throw SqlError{"SET TRANSACTION ISOLATION LEVEL must be called before any query"};
        if (levels_.size() > 1)
            throw SqlError{
                "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction"};
        access_.set_isolation(*begin.isolation);
    }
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
    session_.savepoint();
}

void SqlBackend::execute(const Release& release) {
    require_block("RELEASE SAVEPOINT");
    for (const std::size_t level = level_named(release.name); levels_.size() > level;
         levels_.pop_back())
        session_.release_savepoint();
}

void SqlBackend::execute(const RollbackTo& rollback) {
    require_block("ROLLBACK TO SAVEPOINT");
    restart_level(level_named(rollback.name));
    block_ = Block::open;
}

void SqlBackend::execute(const SetTimeout& set) {
    if (set.local && block_ == Block::single) warn(only_in_blocks("SET LOCAL"));
    for (std::size_t which = 0; which < defaults_.size(); ++which) {
        if (set.which != SetTimeout::Which::all && which != static_cast<std::size_t>(set.which))
            continue;
        timeouts_.current[which] = set.value.value_or(defaults_[which]);
        if (!set.local) timeouts_.after_commit[which] = timeouts_.current[which];
    }
}

void SqlBackend::execute(const Select& select) {
    connection.reply(Message::Kind::description);
    const ResultSet result = rows_.execute(select);
    connection.unsent_row_bytes += result.bytes();
    printed_rows_ = result.printed();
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
    levels_.push_back({name, catalog_.mark(), access_.mark(), timeouts_});
}

// The catalog and the rows change before any lock goes, here and below, so that a woken waiter sees
// the outcome.
void SqlBackend::restart_level(std::size_t level) {
    access_.undo_to(levels_[level].heap_mark);
    catalog_.undo_to(levels_[level].catalog_mark);
    timeouts_ = levels_[level].timeouts;
    for (std::size_t depth = levels_.size(); depth > level; --depth)
        session_.rollback_to_savepoint();
    levels_.resize(level + 1);
    session_.savepoint();
}

void SqlBackend::commit() {
    block_ = Block::none;
    if (levels_.empty()) return;
    catalog_.commit();
    timeouts_.current = timeouts_.after_commit;
    end(Ending::commit);
}

void SqlBackend::abort() {
    block_ = Block::none;
    if (levels_.empty()) return;
    access_.undo_to(0);
    catalog_.undo_to(0);
    timeouts_ = levels_.front().timeouts;
    end(Ending::abort);
}

void SqlBackend::end(Ending ending) {
    levels_.clear();
    access_.end_transaction();
    session_.end(ending);
    access_.forget_tables([this](Oid table) { return catalog_.all().find(table) == nullptr; });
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
