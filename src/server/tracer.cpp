#include "pgcontend/server/tracer.hpp"

#include "gates.hpp"
#include "lock_sequence.hpp"
#include "schema_load.hpp"

#include "pgcontend/config/values.hpp"
#include "pgcontend/sql/migration_files.hpp"

#include <fmt/core.h>

#include <sstream>
#include <utility>

namespace pgcontend::server {
namespace {

using namespace std::chrono_literals;
using Framing = sql::PsqlCommand::Framing;

// The lock table has room for 100 entries for each gate, which is half a million.
std::vector<std::string> scratch_settings() {
    return {fmt::format("max_prepared_transactions={}", max_gates + 1),
            "max_locks_per_transaction=100",
            "max_pred_locks_per_transaction=10",
            "max_connections=10",
            "max_logical_replication_workers=0",
            "max_wal_senders=0",
            "wal_level=minimal",
            "max_wal_size=1GB",
            "autovacuum=off",
            "fsync=off",
            "full_page_writes=off",
            "jit=off",
            "max_parallel_workers_per_gather=0",
            "allow_in_place_tablespaces=on",
            "stats_fetch_consistency=none",
            "log_lock_waits=on",
            "log_checkpoints=off",
            "log_error_verbosity=terse",
            "log_min_error_statement=panic",
            "log_line_prefix=%p %v "};
}

// A pause is logged, and taken only in the model.
constexpr const char* sleep_replacement = R"(
ALTER FUNCTION pg_catalog.pg_sleep(float8) RENAME TO pg_sleep_really;
CREATE FUNCTION pg_catalog.pg_sleep(float8) RETURNS void STRICT LANGUAGE plpgsql AS
    $$ BEGIN RAISE LOG 'sleeps for %', $1; PERFORM pg_catalog.pg_sleep_really(least($1, 0.001)); END $$;
CREATE OR REPLACE FUNCTION pg_catalog.pg_sleep_for(interval) RETURNS void STRICT LANGUAGE sql
    RETURN pg_catalog.pg_sleep(extract(epoch FROM $1)::float8))";

// Added to the migration's timeouts, so that they can be read back and yet never strike here.
constexpr Duration timeout_padding = 1'000'000'000ms;

using AdvisoryLocks = std::set<std::pair<std::uint64_t, LockMode>>;

struct HeldNow {
    ModesByRelation relations;
    AdvisoryLocks advisory;
    std::size_t entries = 0;
};

// With no rows, the loop may never reach its COMMIT, and so not show that it has one.
bool commits_in_loop(const sql::Words& words, const std::string& text) {
    return words.begins({"do"}) && sql::mentions(text, "loop") &&
           lower_case(text).find("commit;") != std::string::npos;
}

// One run of a migration, in a database of its own.
class MigrationRun {
public:
    MigrationRun(Instance& instance, const std::string& database,
                 const std::vector<sql::PsqlCommand>& commands)
        : instance_(instance), session_(instance, database, "-c deadlock_timeout=1ms"),
          observer_(instance, database), gates_(instance, database, whole_text(commands)),
          survey_(take_survey(session_)) {
        trace_.release = instance.release();
        add_to_schema();
        trace_.first_new_oid = survey_.empty() ? first_user_oid : survey_.rbegin()->first + 1;
        for (const sql::PsqlCommand& command : commands)
            agenda_.push_back({command, agenda_.size()});
    }

    Trace run() {
        while (next_ < agenda_.size()) {
            if (!session_.in_transaction()) restart_ = {next_, trace_.statements.size()};
            try {
                run_next();
            } catch (const ServerError& error) {
                recover_from(error);
            }
        }
        gates_.open_all();
        return std::move(trace_);
    }

private:
    struct Entry {
        sql::PsqlCommand command;
        std::size_t origin = 0;
        // What failed attempts have shown.
        bool runs_bare = false;
        bool cannot_wait = false;
        bool lacks_rows = false;
    };

    static std::string whole_text(const std::vector<sql::PsqlCommand>& commands) {
        std::string text;
        for (const sql::PsqlCommand& command : commands)
            text.append(command.text) += '\n';
        return text;
    }

    void add_to_schema() {
        for (const auto& [oid, facts] : survey_)
            if (trace_.schema.find(oid) == nullptr) trace_.schema.add(facts.relation);
    }

    void note(const sql::PsqlCommand& command, std::string_view text) {
        std::string whole = fmt::format("{} {}", command.place(), text);
        if (std::ranges::count(trace_.notes, whole) == 0) trace_.notes.push_back(std::move(whole));
    }

    void run_next() {
        const Entry entry = agenda_[next_];
        const sql::PsqlCommand& command = entry.command;
        const sql::Words words(command.text);
        TracedStatement statement{command, entry.origin};
        if (words.begins_with_any({"create", "alter"}) && words.has_at(1, {"subscription"}))
            throw ServerError("this would connect to another server; rehearse the rest", "");
        if (!session_.in_transaction()) gates_.close(survey_);
        statement.lock_timeout = defuse("lock_timeout");
        statement.statement_timeout = defuse("statement_timeout");

        // Locks can be read only before the commit, so a statement that stands alone is given a
        // transaction, unless that would change its meaning.
        const bool is_control =
            words.begins_with_any({"begin", "start", "commit", "end", "rollback", "abort", "set",
                                   "reset", "show", "savepoint", "release"}) &&
            !words.begins({"set", "constraints"});
        const bool is_bare = is_control || entry.runs_bare || sql::needs_no_transaction(words) ||
                             words.begins_with_any({"lock", "declare"}) ||
                             commits_in_loop(words, command.text);
        if (!session_.in_transaction() && (command.framing != Framing::alone || !is_bare)) {
            session_.run("BEGIN");
            is_own_block_ = true;
        }
        if (words.begins_with_any({"begin", "start"})) is_own_block_ = false;

        if (is_control && !words.begins({"rollback"}))
            send(statement);
        else
            observe(statement, entry);
        if (words.begins({"do"})) statement.lock_timeout = defuse("lock_timeout");

        const bool is_due = agenda_[next_].command.framing == Framing::last ||
                            (is_own_block_ && command.framing == Framing::alone);
        if (session_.in_transaction() && is_due) session_.run("COMMIT");
        statement.ends_transaction = !session_.in_transaction() || words.has({"and", "chain"});
        trace_.statements.push_back(std::move(statement));
        if (trace_.statements.back().ends_transaction) end_transaction();
        if (agenda_[next_].command.ends_session) end_session(command);
        ++next_;
    }

    Duration defuse(const std::string& setting) {
        const Duration time = parse_duration(session_.run("SHOW " + setting).text(0, 0), 1ms);
        if (time >= timeout_padding) return time - timeout_padding;
        if (time > Duration::zero())
            session_.run(fmt::format("SET {} {} = {}", session_.in_transaction() ? "LOCAL" : "",
                                     setting, (time + timeout_padding) / 1ms));
        return time;
    }

    void send(TracedStatement& statement) {
        seen_.clear();
        virtual_id_.clear();
        const bool is_bare = !session_.in_transaction();
        const Rows rows = session_.run(statement.command.text, statement.command.copy_data,
                                       [&](const std::string& line) { follow(line, is_bare); });
        if (agenda_[next_].command.is_gexec) insert_generated(rows);
    }

    void observe(TracedStatement& statement, const Entry& entry) {
        const std::string& text = statement.command.text;
        if (entry.cannot_wait || sql::mentions(text, "nowait") ||
            sql::mentions(text, "skip_locked"))
            gates_.open_all();
        if (entry.lacks_rows) session_.run("SET LOCAL session_replication_role = replica");
        statement.commits_inside = !session_.in_transaction();
        send(statement);
        if (entry.lacks_rows) session_.run("SET LOCAL session_replication_role = DEFAULT");

        defuse("statement_timeout");
        HeldNow held = read_locks();
        Survey after = survey_after(statement, held.relations);
        find_work(statement, {survey_, after, held_.relations, held.relations}, session_);
        if (statement.commits_inside) held.relations = left_to_commit(statement, after);
        for (const TableWork& work : statement.work)
            if (work.referenced != 0)
                held.relations[work.table].add(work.is_updated ? LockMode::row_exclusive
                                                               : LockMode::row_share);
        statement.actions = sequence_.complete(seen_, held.relations, survey_);
        add_advisory_actions(statement, held.advisory);
        statement.lock_entries = std::max(held.entries, most_entries_);
        most_entries_ = 0;
        held_ = std::move(held);
        survey_ = std::move(after);
        add_to_schema();
    }

    // A statement changes only what it keeps locked. Asking about the rest would make a migration
    // of each of many partitions quadratic.
    Survey survey_after(const TracedStatement& statement, const ModesByRelation& held) {
        const std::string& text = statement.command.text;
        if (!session_.in_transaction() || sql::mentions(text, "rollback") ||
            sql::mentions(text, "schema"))
            return take_survey(session_);
        std::vector<Oid> relations;
        for (const auto& [oid, modes] : held)
            if (survey_.contains(oid) || !held_.relations.contains(oid)) relations.push_back(oid);
        return update_survey(session_, survey_, relations);
    }

    // What the last transaction of a statement that commits by itself must have held.
    ModesByRelation left_to_commit(const TracedStatement& statement, const Survey& after) const {
        ModesByRelation locks;
        for (const TracedStep& action : seen_) {
            if (action.kind == TracedStep::Kind::commit) locks.clear();
            if (action.kind == TracedStep::Kind::lock) locks[action.relation].add(action.mode);
        }
        for (const TableWork& work : statement.work)
            if (work.is_updated) locks[work.table].add(LockMode::row_exclusive);
        for (const auto& [oid, facts] : after)
            if (facts.relation.is_index() && survey_.contains(oid) &&
                survey_.at(oid).file != facts.file && locks.contains(facts.relation.parent))
                locks[oid].add(LockMode::access_exclusive);
        return locks;
    }

    // "PID VXID LOG:  process PID still waiting for MODE on relation OID of database ...", or
    // "... on transaction XID after ...", or "PID VXID LOG:  sleeps for SECONDS".
    void follow(const std::string& line, bool is_bare) {
        std::istringstream stream(line);
        std::array<std::string, 12> word;
        for (std::string& each : word)
            stream >> each;
        if (word[0] != std::to_string(session_.pid()) || word[2] != "LOG:") return;
        TracedStep action;
        if (word[3] == "sleeps") {
            const double seconds = std::strtod(word[5].c_str(), nullptr);
            action = {.kind = TracedStep::Kind::sleep,
                      .time = from_seconds(seconds > 0 ? std::min(seconds, 1e6) : 0)};
        } else if (word[5] == "still" && word[6] == "waiting") {
            const std::uint64_t id = std::strtoull(word[11].c_str(), nullptr, 10);
            action = {.relation = static_cast<Oid>(id), .mode = parse_lock_mode(word[8])};
        } else {
            return;
        }
        if (!virtual_id_.empty() && virtual_id_ != word[1])
            seen_.push_back({TracedStep::Kind::commit});
        virtual_id_ = word[1];
        if (word[10] == "relation" && action.relation < first_user_oid) return gates_.open_views();
        if (is_bare) add_unseen_locks();
        if (word[10] == "transaction")
            action = {TracedStep::Kind::await, gates_.let_past(action.relation)};
        if (action.kind != TracedStep::Kind::lock ||
            gates_.let_through(action.relation, action.mode))
            seen_.push_back(action);
    }

    // No gate can close again while a statement runs, and its locks are gone when it returns.
    void add_unseen_locks() {
        HeldNow held = read_locks();
        most_entries_ = std::max(most_entries_, held.entries);
        for (auto action = seen_.rbegin();
             action != seen_.rend() && action->kind != TracedStep::Kind::commit; ++action)
            if (action->kind == TracedStep::Kind::lock)
                held.relations[action->relation].remove(action->mode);
        for (const auto& [oid, modes] : held.relations)
            for (const LockMode mode : modes)
                if (survey_.contains(oid)) seen_.push_back({.relation = oid, .mode = mode});
    }

    HeldNow read_locks() {
        const Rows rows = observer_.run(fmt::format(
            "SELECT relation, locktype = 'advisory', classid, objid, string_agg(mode, ' ') "
            "FROM pg_locks WHERE pid = {} AND granted AND (relation >= {} OR relation IS NULL) "
            "AND locktype <> 'virtualxid' GROUP BY locktype, relation, classid, objid, objsubid",
            session_.pid(), first_user_oid));
        HeldNow held;
        held.entries = static_cast<std::size_t>(rows.size());
        for (int row = 0; row < rows.size(); ++row) {
            std::istringstream modes(rows.text(row, 4));
            for (std::string mode; modes >> mode;) {
                if (mode == "SIReadLock") continue;
                if (rows.flag(row, 1))
                    held.advisory.emplace(rows.number(row, 2) << 32 | rows.number(row, 3),
                                          parse_lock_mode(mode));
                else if (!rows.is_null(row, 0))
                    held.relations[rows.oid(row, 0)].add(parse_lock_mode(mode));
            }
        }
        return held;
    }

    // They count as the session's until they are seen to go with a transaction.
    void add_advisory_actions(TracedStatement& statement, const AdvisoryLocks& now) const {
        std::vector<TracedStep>& actions = statement.actions;
        for (const auto& [key, mode] : now)
            if (!held_.advisory.contains({key, mode}))
                actions.insert(actions.begin(),
                               {TracedStep::Kind::lock, 0, mode, "", key, LockScope::session});
        for (const auto& [key, mode] : held_.advisory)
            if (!now.contains({key, mode}))
                actions.push_back({TracedStep::Kind::unlock, 0, mode, "", key, LockScope::session});
    }

    void end_transaction() {
        sequence_.end_transaction();
        held_.relations.clear();
        if (held_.advisory.empty()) return;
        held_ = read_locks();
        for (TracedStatement& statement : std::span(trace_.statements).subspan(restart_.statement))
            for (TracedStep& action : statement.actions)
                if (action.kind == TracedStep::Kind::lock && action.relation == 0 &&
                    !held_.advisory.contains({action.advisory_key, action.mode}))
                    action.scope = LockScope::transaction;
    }

    void end_session(const sql::PsqlCommand& last) {
        if (session_.in_transaction())
            throw StatementFailed(last.place() + ": the file ends within a transaction, which "
                                                 "would be rolled back; add COMMIT",
                                  agenda_[next_].origin);
        session_.run("DISCARD ALL");
        add_advisory_actions(trace_.statements.back(), {});
        held_ = {};
    }

    // They follow the query in the agenda, and the last of them ends what it would have ended.
    void insert_generated(const Rows& rows) {
        Entry& query = agenda_[next_];
        query.command.is_gexec = false;
        std::vector<Entry> entries;
        const Framing framing = query.command.framing;
        for (sql::PsqlCommand& command : generated_by(query.command, rows)) {
            command.framing = framing == Framing::alone ? framing : Framing::joined;
            entries.push_back({std::move(command), query.origin});
        }
        if (entries.empty()) return;
        if (agenda_.size() + entries.size() > sql::max_migration_statements)
            throw ServerError("a migration may have 10,000 statements; rehearse it in parts", "");
        std::swap(entries.back().command.framing, query.command.framing);
        std::swap(entries.back().command.ends_session, query.command.ends_session);
        agenda_.insert(agenda_.begin() + static_cast<std::ptrdiff_t>(next_) + 1, entries.begin(),
                       entries.end());
    }

    // Some failures are of our making. Then the transaction is run again, differently.
    void recover_from(const ServerError& error) {
        Entry& entry = agenda_[next_];
        const auto is_news = [](bool& flag) { return !std::exchange(flag, true); };
        const bool stands_alone =
            is_own_block_ && entry.command.framing == Framing::alone && next_ == restart_.entry;
        if (error.sqlstate == "23503" && is_news(entry.lacks_rows))
            note(entry.command, "refers to rows that only production has, so its foreign keys and "
                                "triggers were not run");
        else if (!(sql::is_among(error.sqlstate, {"25001", "2D000"}) && stands_alone &&
                   is_news(entry.runs_bare)) &&
                 !(error.sqlstate == "55P03" && is_news(entry.cannot_wait)) &&
                 !supply_missing_object(instance_, error))
            throw StatementFailed(describe_failure(entry.command, error), entry.origin);

        session_.run("ROLLBACK");
        next_ = restart_.entry;
        trace_.statements.resize(restart_.statement);
        sequence_.end_transaction();
        held_.relations.clear();
        survey_ = take_survey(session_);
    }

    Instance& instance_;
    ScratchSession session_;
    ScratchSession observer_;
    Gates gates_;
    Survey survey_;
    HeldNow held_;
    LockSequence sequence_;
    Trace trace_;

    std::vector<Entry> agenda_;
    std::size_t next_ = 0;
    struct {
        std::size_t entry = 0;
        std::size_t statement = 0;
    } restart_;                 // Where the current transaction began.
    bool is_own_block_ = false; // Its BEGIN was not the file's.

    // Of the statement that is running.
    std::vector<TracedStep> seen_;
    std::string virtual_id_;
    std::size_t most_entries_ = 0;
};

}

struct Tracer::Parts {
    explicit Parts(unsigned release) : instance(release, scratch_settings()) {}

    Instance instance;
    unsigned runs = 0;
};

Tracer::Tracer(const std::vector<sql::PsqlCommand>& schema, unsigned release)
    : parts_(std::make_unique<Parts>(release)) {
    ScratchSession session(parts_->instance, "postgres");
    load_schema(session, parts_->instance, schema);
    session.run(sleep_replacement);
    // Without statistics of the catalogs, a survey of many partitions is planned badly.
    session.run("ANALYZE pg_class, pg_index, pg_inherits, pg_namespace");
}

Tracer::~Tracer() = default;

Trace Tracer::trace(const std::vector<sql::PsqlCommand>& commands) {
    Instance& instance = parts_->instance;
    const std::string database = fmt::format("rehearsal_{}", ++parts_->runs);
    ScratchSession(instance, "template1")
        .run(fmt::format("CREATE DATABASE {} TEMPLATE postgres STRATEGY file_copy", database));
    return MigrationRun(instance, database, commands).run();
}

}
