#include "table_work.hpp"

#include "pgcontend/config/words.hpp"
#include "pgcontend/sql/row_bounds.hpp"

#include <fmt/format.h>

#include <cmath>

namespace pgcontend::server {
namespace {

// The two counts of scans add up to the same whether or not the session has reported its own.
constexpr const char* survey_query = R"(
SELECT c.oid, nspname, relname, relkind,
       coalesce(i.indrelid, h.inhparent, d.refobjid), relfilenode,
       pg_stat_get_numscans(c.oid) + pg_stat_get_xact_numscans(c.oid),
       relam = 403, 0 <> ANY (i.indcollation::oid[]), p.partdefid IS NOT NULL,
       CASE WHEN relhastriggers THEN (SELECT count(*) FROM pg_catalog.pg_trigger
           WHERE tgrelid = c.oid AND NOT tgisinternal AND tgtype & 1 = 1 AND tgenabled <> 'D') END,
       relnatts, pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_xact_tuples_inserted(c.oid)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
LEFT JOIN pg_catalog.pg_index i ON i.indexrelid = c.oid
LEFT JOIN pg_catalog.pg_inherits h ON h.inhrelid = c.oid AND inhseqno = 1
LEFT JOIN pg_catalog.pg_partitioned_table p ON p.partrelid = h.inhparent AND p.partdefid = c.oid
LEFT JOIN LATERAL (SELECT refobjid FROM pg_catalog.pg_depend WHERE relkind = 'S' AND classid = 1259
                   AND objid = c.oid AND refclassid = 1259 LIMIT 1) d ON true
WHERE c.oid >= 16384 AND nspname !~ '^pg_toast' AND relkind <> 'c')";

constexpr const char* key_columns_query = R"(
SELECT indexrelid, attname, atttypid IN (20, 21, 23), indisprimary AND indnkeyatts = 1
FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute
     ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
WHERE indrelid = {} AND indisunique AND indpred IS NULL AND indexprs IS NULL)";

constexpr const char* null_column_query = R"(
SELECT attname FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE attrelid = {} AND attnum > {} AND attnotnull AND NOT atthasdef AND NOT atthasmissing
  AND attidentity = '' AND typdefault IS NULL)";

// The tables whose keys refer to one, with whether a deletion there writes them and has an index to
// use.
constexpr const char* referring_tables_query = R"(
SELECT conrelid, confdeltype IN ('c', 'n', 'd'), confdeltype = 'c',
       EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = conrelid AND indkey[0] = ANY (conkey))
FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_class c ON c.oid = conrelid
WHERE contype = 'f' AND confrelid = {} AND relkind = 'r' ORDER BY conrelid)";

constexpr const char* leading_columns_query = R"(
SELECT attname FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute
     ON attrelid = indrelid AND attnum = indkey[0] WHERE indrelid = ANY ('{{{}}}'))";

constexpr const char* writing_triggers_query = R"(
SELECT FROM pg_catalog.pg_trigger JOIN pg_catalog.pg_proc p ON p.oid = tgfoid
WHERE tgrelid = {} AND NOT tgisinternal AND tgtype & 1 = 1 AND tgtype & 24 <> 0 AND tgenabled <> 'D'
  AND prosrc ~* '\m(update\s+\S+(\s+\w+){{0,2}}\s+set|delete\s+from)\M')";

bool stores_rows(const Relation& relation) {
    return relation.kind == RelationKind::table || relation.kind == RelationKind::materialized_view;
}

class WorkFinder {
public:
    WorkFinder(TracedStatement& statement, const StatementEffects& effects)
        : statement_(statement), text_(statement.command.text), words_(text_), effects_(effects) {
        std::set<Oid> old_files;
        for (const auto& [oid, facts] : effects.before)
            old_files.insert(facts.file);
        for (const auto& [oid, facts] : effects.after) {
            const auto old = effects.before.find(oid);
            const bool is_old = old != effects.before.end();
            const bool is_index = facts.relation.is_index();
            TableWork& work = tables_[is_index ? facts.relation.parent : oid];
            // Dropping a relation, as a swap of names does, can reset its count.
            const std::uint64_t counted = is_old ? std::min(old->second.scans, facts.scans) : 0;
            if (is_old || !is_index)
                work.scans += static_cast<std::uint32_t>(facts.scans - counted);
            const bool has_new_file = facts.file != 0 && !old_files.contains(facts.file);
            if (is_index) {
                ++(work.indexes.*facts.index_class);
                work.built.*facts.index_class += has_new_file ? 1 : 0;
            } else {
                work.is_rewritten = has_new_file && is_old;
                work.triggers = facts.triggers;
                work.rows_inserted =
                    facts.inserted - (is_old ? std::min(old->second.inserted, facts.inserted) : 0);
            }
        }
    }

    void find() {
        const bool has_query =
            is_query_ || words_.begins({"refresh"}) ||
            (words_.begins({"create"}) && words_.has({"select"}) && !words_.has({"no", "data"}));
        const bool checks_key =
            !has_query && std::ranges::any_of(effects_.held_after, [](const auto& held) {
                return held.second.has(LockMode::row_share);
            });
        const bool runs_query = has_query && std::ranges::any_of(tables_, [](const auto& table) {
                                    return table.second.scans > table.second.built.count();
                                });
        for (auto& [oid, work] : tables_) {
            if (!effects_.after.contains(oid) || !stores_rows(effects_.after.at(oid).relation))
                continue;
            work.table = oid;
            if (!effects_.before.contains(oid)) {
                if (runs_query) statement_.work.push_back({.table = oid, .is_filled = true});
                continue;
            }
            set_aside_builds(work);
            if (is_query_) find_writes(work);
            // A join of empty tables ends after it has scanned one of them.
            if (runs_query && has_just_taken(oid, LockMode::access_share))
                work.scans = std::max(work.scans, 1U);
            work.checks_foreign_key = checks_key && work.scans > 0;
            if (work.scans > 0 || work.built.count() > 0 || work.is_rewritten || work.is_emptied ||
                work.is_updated || work.is_filled)
                statement_.work.push_back(work);
        }
    }

private:
    bool has_just_taken(Oid table, LockMode mode) const {
        return holds(effects_.held_after, table, mode) && !holds(effects_.held_before, table, mode);
    }

    // Each build scans the table, and so does a rewrite. TRUNCATE makes new files too, but reads
    // only those.
    void set_aside_builds(TableWork& work) const {
        const std::uint32_t builds = work.built.count();
        if (work.is_rewritten && work.scans <= builds && truncates_)
            work = {.table = work.table, .is_emptied = true};
        work.scans -= std::min(work.scans, builds + (work.is_rewritten ? 1 : 0));
    }

    void find_writes(TableWork& work) const {
        const bool is_written = holds(effects_.held_after, work.table, LockMode::row_exclusive);
        if (words_.begins_with_any({"insert", "copy"})) {
            work.is_filled = is_written && is_named(work.table);
            work.is_filled |= has_just_taken(work.table, LockMode::row_exclusive);
            // ON CONFLICT and foreign keys look up single rows.
            if (!words_.has({"select"})) work.scans = 0;
            work.is_updated =
                work.is_filled && words_.has({"select"}) && words_.has({"do", "update"});
        } else if (work.scans > 0) {
            // A block's loop over no rows never reaches its UPDATE, and the locks of one that has
            // committed are gone.
            work.is_updated =
                is_written ||
                (locks_rows_ && holds(effects_.held_after, work.table, LockMode::row_share) &&
                 is_named(work.table)) ||
                (words_.begins({"do"}) && updates_) ||
                (words_.begins({"call"}) && statement_.commits_inside);
        } else if (is_written) {
            const bool is_new = has_just_taken(work.table, LockMode::row_exclusive);
            work.is_updated = updates_ && is_named(work.table) && (is_new || words_.has({"from"}));
            work.is_filled = is_new && !work.is_updated;
        }
    }

    bool is_named(Oid table) const {
        const Survey& survey = effects_.after;
        return sql::mentions(text_, lower_case(survey.at(table).relation.relname)) ||
               sql::mentions(text_, lower_case(survey.at(root_in(survey, table)).relation.relname));
    }

    TracedStatement& statement_;
    const std::string& text_;
    sql::Words words_;
    const StatementEffects& effects_;
    bool is_query_ = words_.begins_with_any({"select", "insert", "update", "delete", "merge",
                                             "with", "copy", "do", "call", "execute", "("});
    bool updates_ = sql::mentions(text_, "update") || sql::mentions(text_, "delete") ||
                    sql::mentions(text_, "merge");
    bool locks_rows_ = words_.begins({"select"}) &&
                       (words_.has({"for", "update"}) || words_.has({"for", "share"}) ||
                        words_.has({"for", "no", "key"}));
    bool truncates_ = sql::mentions(text_, "truncate");
    std::map<Oid, TableWork> tables_;
};

// A unique key whose every column is bounded bounds the rows.
void bound_rows(TracedStatement& statement, Oid table, ScratchSession& session) {
    const std::vector<sql::ColumnBound> bounds = sql::column_bounds(statement.command.text);
    const auto values_of = [&](const std::string& column, bool is_integer) {
        double values = HUGE_VAL;
        for (const sql::ColumnBound& bound : bounds)
            if (bound.column == column && (is_integer || !bound.needs_integers))
                values = std::min(values, bound.values);
        return values;
    };
    std::map<Oid, double> rows_by_key{{0, values_of("ctid", false)}};
    const Rows columns = session.run(fmt::format(key_columns_query, table));
    for (int row = 0; row < columns.size(); ++row) {
        rows_by_key.try_emplace(columns.oid(row, 0), 1).first->second *=
            values_of(columns.text(row, 1), columns.flag(row, 2));
        if (columns.flag(row, 2) && columns.flag(row, 3))
            statement.integer_key = columns.text(row, 1);
    }
    for (const auto& [key, rows] : rows_by_key)
        if (rows < statement.most_rows.value_or(HUGE_VAL)) statement.most_rows = rows;
}

// LIMIT stops a scan early only if an index has the rows in the order that is asked for.
bool sorts_table(const TracedStatement& statement, ScratchSession& session) {
    const sql::Words words(statement.command.text);
    if (!words.has({"order", "by"})) return false;
    std::size_t column = words.find({"order", "by"}) + 2;
    while (words.has_at(column + 1, {"."}))
        column += 2;
    if (column >= words.tokens().size() || words.tokens()[column].kind == sql::Token::Kind::number)
        return false;
    std::vector<Oid> tables;
    for (const TableWork& work : statement.work)
        tables.push_back(work.table);
    const Rows leading = session.run(fmt::format(leading_columns_query, fmt::join(tables, ",")));
    for (int row = 0; row < leading.size(); ++row)
        if (leading.text(row, 0) == words.tokens()[column].name()) return false;
    return true;
}

// No row is deleted here, so no foreign key's trigger fires. In production each does, for every
// row.
void follow_foreign_keys(TracedStatement& statement, ScratchSession& session) {
    std::vector<Oid> deleted_from;
    for (const TableWork& work : statement.work)
        if (work.is_updated) deleted_from.push_back(work.table);
    for (std::size_t next = 0; next < deleted_from.size(); ++next) {
        const Oid referenced = deleted_from[next];
        const Rows keys = session.run(fmt::format(referring_tables_query, referenced));
        for (int row = 0; row < keys.size(); ++row) {
            const Oid table = keys.oid(row, 0);
            if (table == referenced && keys.flag(row, 3)) continue;
            statement.work.push_back({.table = table,
                                      .scans = keys.flag(row, 3) ? 0U : 1U,
                                      .is_updated = keys.flag(row, 1),
                                      .referenced = referenced});
            if (keys.flag(row, 2) && std::ranges::count(deleted_from, table) == 0)
                deleted_from.push_back(table);
        }
    }
}

void add_facts(Survey& survey, const Rows& rows) {
    for (int row = 0; row < rows.size(); ++row) {
        RelationFacts& facts = survey[rows.oid(row, 0)];
        facts = {server_relation(rows.oid(row, 0), rows.text(row, 1), rows.text(row, 2)),
                 rows.oid(row, 5),
                 rows.number(row, 6),
                 !rows.flag(row, 7)  ? &IndexMix::other
                 : rows.flag(row, 8) ? &IndexMix::collated
                                     : &IndexMix::plain,
                 static_cast<std::uint32_t>(rows.number(row, 10)),
                 rows.number(row, 11),
                 rows.number(row, 12)};
        facts.relation.kind = static_cast<RelationKind>(rows.text(row, 3).at(0));
        facts.relation.parent = rows.oid(row, 4);
        facts.relation.is_default_partition = rows.flag(row, 9);
    }
}

}

Survey take_survey(ScratchSession& session) {
    Survey survey;
    add_facts(survey, session.run(survey_query));
    return survey;
}

Survey update_survey(ScratchSession& session, Survey survey, const std::vector<Oid>& relations) {
    for (const Oid oid : relations)
        survey.erase(oid);
    add_facts(survey, session.run(fmt::format("{} AND c.oid = ANY ('{{{}}}')", survey_query,
                                              fmt::join(relations, ","))));
    return survey;
}

Oid root_in(const Survey& survey, Oid relation) {
    for (auto at = survey.find(relation); at != survey.end();
         at = survey.find(at->second.relation.parent))
        relation = at->first;
    return relation;
}

bool holds(const ModesByRelation& locks, Oid relation, LockMode mode) {
    const auto found = locks.find(relation);
    return found != locks.end() && found->second.has(mode);
}

void find_work(TracedStatement& statement, const StatementEffects& effects,
               ScratchSession& session) {
    WorkFinder(statement, effects).find();
    const sql::Words words(statement.command.text);
    const auto updated = std::ranges::find_if(
        statement.work, [](const TableWork& work) { return work.is_updated || work.is_rewritten; });
    if (updated != statement.work.end()) {
        bound_rows(statement, root_in(effects.after, updated->table), session);
        statement.sorts_table = statement.most_rows && sorts_table(statement, session);
        statement.has_writing_trigger =
            updated->is_updated &&
            session.run(fmt::format(writing_triggers_query, updated->table)).size() > 0;
        if (words.begins({"delete"})) follow_foreign_keys(statement, session);
    }
    if (words.begins({"alter", "table"}) && words.has({"add"})) {
        const Rows newest = session.run("SELECT conname FROM pg_catalog.pg_constraint WHERE "
                                        "conparentid = 0 AND conislocal ORDER BY oid DESC LIMIT 1");
        if (newest.size() == 1) statement.newest_constraint = newest.text(0, 0);
        for (TableWork& work : statement.work) {
            const std::uint64_t old_columns = effects.before.at(work.table).columns;
            // A rewrite may be computing a default that the same statement then drops.
            if (work.is_rewritten || effects.after.at(work.table).columns == old_columns) continue;
            const Rows column =
                session.run(fmt::format(null_column_query, work.table, old_columns));
            if (column.size() > 0) work.null_column = column.text(0, 0);
        }
    }
}

}
