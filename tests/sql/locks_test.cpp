// Holds the rules for what a statement locks to a real server. pg_locks shows no order, so each
// relation is held by a session of its own, which lets go when the statement comes to wait for it.
#include "pgcontend/sql/locks.hpp"
#include "support/catch.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <future>
#include <map>

namespace pgcontend::sql {
namespace {

using Names = std::vector<std::string>;

// The OIDs of tables and indexes interleave, and a_11 is older than a_2, so that no two orders of
// walking the tree agree. Partitions are made in the order of their bounds.
constexpr const char* schema = R"(
SET client_min_messages = warning;
DROP SCHEMA public CASCADE; CREATE SCHEMA public;
CREATE TABLE a (k int) PARTITION BY RANGE (k);
CREATE TABLE plain (k int, v int);
CREATE TABLE b (k int) PARTITION BY LIST (k);
CREATE TABLE a_1 PARTITION OF a FOR VALUES FROM (10) TO (20) PARTITION BY LIST (k);
CREATE TABLE a_11 PARTITION OF a_1 FOR VALUES IN (11);
CREATE TABLE a_2 PARTITION OF a FOR VALUES FROM (20) TO (30);
CREATE INDEX ON a (k);
CREATE TABLE a_rest PARTITION OF a DEFAULT PARTITION BY LIST (k);
CREATE TABLE a_rest_1 PARTITION OF a_rest FOR VALUES IN (91);
CREATE TABLE a_12 PARTITION OF a_1 FOR VALUES IN (12);
CREATE TABLE b_1 PARTITION OF b FOR VALUES IN (1);
CREATE TABLE b_rest PARTITION OF b DEFAULT;
CREATE INDEX ON plain (k); CREATE INDEX ON plain (v);
CREATE SEQUENCE counter;
CREATE TABLE newest ();)";

class Session {
public:
    Session() { REQUIRE(PQstatus(connection_.get()) == CONNECTION_OK); }

    std::vector<Names> run(const std::string& sql) {
        const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
            PQexec(connection_.get(), sql.c_str()), PQclear);
        if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
            throw std::runtime_error(PQerrorMessage(connection_.get()));
        std::vector<Names> rows(PQntuples(result.get()));
        for (int row = 0; row < std::ssize(rows); ++row)
            for (int column = 0; column < PQnfields(result.get()); ++column)
                rows[row].emplace_back(PQgetvalue(result.get(), row, column));
        return rows;
    }

    unsigned release() const { return PQserverVersion(connection_.get()) / 10000; }

private:
    std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{PQconnectdb(""), PQfinish};
};

Oid oid_in(const std::string& text) {
    return static_cast<Oid>(std::stoul(text));
}

struct Server : DdlLocks {
    Server() {
        // This drops a schema, so it must never reach a server that somebody keeps.
        const char* const host = std::getenv("PGHOST");
        REQUIRE(
            std::string_view(host == nullptr ? "" : host).starts_with("/tmp/pgcontend-postgres."));
        subject.run(schema);
        for (const Names& row : subject.run(
                 "SELECT relname, oid, relkind, coalesce(indrelid, inhparent, 0), "
                 "pg_get_expr(relpartbound, oid) = 'DEFAULT' FROM pg_class "
                 "LEFT JOIN pg_index ON indexrelid = oid LEFT JOIN pg_inherits ON inhrelid = oid "
                 "WHERE relnamespace = 'public'::regnamespace"))
            catalog.add({.name = row[0],
                         .oid = oid_in(row[1]),
                         .kind = static_cast<RelationKind>(row[2][0]),
                         .parent = oid_in(row[3]),
                         .is_default_partition = row[4] == "t"});
    }

    Oid operator[](std::string_view name) const { return catalog.named(name).at(0); }

    // Each relation once, where it first comes.
    Names names(std::initializer_list<Oids> lists) const {
        Names names;
        for (const Oids& oids : lists)
            for (const Oid oid : oids)
                if (const std::string& name = catalog.relation(oid).name;
                    std::ranges::count(names, name) == 0)
                    names.push_back(name);
        return names;
    }

    Names waits_of(const std::function<void()>& action, bool with_indexes) {
        Session watcher;
        std::future<void> running; // Awaited only once the holders have gone.
        std::map<Oid, Session> holders;
        // Neither changes anything, and each takes an AccessExclusiveLock on that relation alone.
        for (const Relation& relation : catalog) {
            if (relation.is_index() && !with_indexes) continue;
            holders[relation.oid].run(fmt::format("BEGIN; ALTER TABLE {} {}", relation.name,
                                                  relation.is_index() ? "SET TABLESPACE pg_default"
                                                                      : "OWNER TO CURRENT_USER"));
        }

        Oids waits;
        running = std::async(std::launch::async, action);
        while (running.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
            for (const Names& row : watcher.run("SELECT relation FROM pg_locks WHERE NOT granted"))
                if (holders.erase(oid_in(row[0])) > 0) waits.push_back(oid_in(row[0]));
        running.get();
        return names({waits});
    }

    Names waits_of(const std::string& sql, bool with_indexes = true) {
        return waits_of([&] { subject.run("BEGIN; " + sql + "; ROLLBACK"); }, with_indexes);
    }

    bool lock(Oid relation) override {
        if (!catalog.relation(relation).is_index()) tables_locked.push_back(relation);
        locked.insert(relation);
        return true;
    }
    void unlock(Oid) override { FAIL("no lock failed"); }
    void lock_type(Oid type) override { locked.insert(type); }
    void dropped(Oid relation) override { CHECK(locked.contains(relation)); }

    Session subject;
    Catalog catalog;
    Oids tables_locked;
    std::set<Oid> locked;
};

TEST_CASE("the planner opens every named table and its indexes, and then partitions depth first") {
    Server s;
    const Oids named{s["a"], s["plain"], s["b"]};
    CHECK(s.waits_of("SELECT FROM a, plain, b") ==
          s.names({named, opened_by_planner(s.catalog, named, s.subject.release())}));
    CHECK(s.waits_of("SELECT FROM ONLY a") == s.names({opened_by_planner_only(s.catalog, s["a"])}));
}

TEST_CASE("a generic plan locks every partition depth first, and no index that it does not scan") {
    Server s;
    s.subject.run("SET enable_indexonlyscan = off; SET enable_bitmapscan = off;"
                  "PREPARE query AS SELECT FROM a, plain, b; EXECUTE query");
    CHECK(s.waits_of("EXECUTE query") ==
          s.names({locked_by_generic_plan(s.catalog, {s["a"], s["plain"], s["b"]})}));
}

TEST_CASE("a write opens the indexes of the table that gets the row, and no partitioned index") {
    Server s;
    CHECK(s.waits_of("INSERT INTO plain VALUES (1, 2)") ==
          s.names({{s["plain"]}, opened_by_write(s.catalog, s["plain"])}));
    CHECK(s.waits_of("INSERT INTO a VALUES (21)") ==
          s.names({{s["a"]},
                   opened_by_write(s.catalog, s["a"]),
                   {s["a_2"]},
                   opened_by_write(s.catalog, s["a_2"])}));
}

TEST_CASE("LOCK TABLE and ALTER TABLE take partitions a level at a time") {
    Server s;
    const Names family = s.names({locked_by_lock_table(s.catalog, s["a"])});
    CHECK(s.waits_of("LOCK a") == family);
    CHECK(s.waits_of("ALTER TABLE a ALTER k SET DEFAULT 1") == family);
    CHECK(s.waits_of("LOCK ONLY a") == s.names({locked_by_lock_table(s.catalog, s["a"], true)}));
}

TEST_CASE("pg_dump takes each table with its partitions, and then the sequences") {
    Server s;
    int status = -1;
    // NOLINTNEXTLINE(cert-env33-c): the command is a constant.
    CHECK(s.waits_of([&] { status = std::system("pg_dump >/dev/null"); }, false) ==
          s.names({locked_by_pg_dump(s.catalog)}));
    CHECK(status == 0);
}

TEST_CASE("DROP TABLE takes parents first, then what depends, and last the default partitions") {
    const Names tables = GENERATE(Names{"a"}, Names{"a_1"}, Names{"a_11", "a"}, Names{"a_rest"},
                                  Names{"b_1", "a_2"}, Names{"a_2", "b_1"}, Names{"plain", "b"});
    Server s;
    std::string drop = "DROP TABLE ";
    Oids oids;
    for (const std::string& table : tables) {
        drop += (oids.empty() ? "" : ", ") + table;
        lock_to_drop(s.catalog, oids.emplace_back(s[table]), s);
    }
    drop_tables(s.catalog, oids, s);
    CAPTURE(drop);
    CHECK(s.waits_of(drop, false) == s.names({s.tables_locked}));

    std::set<Oid> held;
    for (const Names& row : s.subject.run(
             "BEGIN; " + drop +
             "; SELECT coalesce(relation, objid) FROM pg_locks WHERE "
             "pid = pg_backend_pid() AND mode = 'AccessExclusiveLock' AND (relation IS NOT NULL "
             "OR classid = 'pg_type'::regclass)"))
        held.insert(oid_in(row[0]));
    CHECK(held == s.locked);
}

TEST_CASE("a new partition locks its parent, and the default partition at every level") {
    Server s;
    add_partition(s.catalog, s["a"], s, [] {});
    CHECK(s.waits_of("CREATE TABLE a_3 PARTITION OF a FOR VALUES FROM (30) TO (40)", false) ==
          s.names({{s["a"]}, s.tables_locked}));
}

}
}
