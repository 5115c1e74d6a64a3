#include "repertoire.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgcontend::spec {

// Few tables, so that sessions meet.
TableLocks::TableLocks(Random& random) : Repertoire(random) {
    tables_.resize(1 + random.below(4));
    if (random.chance(0.4)) tables_.insert(tables_.end(), {"p", "p1", "p2", "p21"});
}

std::string TableLocks::preamble() const {
    std::string text = "setup {\n";
    for (const char* table : {"a", "b", "c", "d"})
        if (std::ranges::count(tables_, table) != 0)
            text += fmt::format("  CREATE TABLE {} ();\n", table);
    text += "  CREATE TABLE f ();\n"
            "  CREATE TABLE p (i int) PARTITION BY LIST (i);\n"
            "  CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);\n"
            "  CREATE TABLE p2 PARTITION OF p DEFAULT PARTITION BY RANGE (i);\n"
            "  CREATE TABLE p21 PARTITION OF p2 FOR VALUES FROM (10) TO (20);\n"
            "}\nteardown { DROP TABLE IF EXISTS a, b, c, d, f, n, p; }\n";
    return text;
}

std::string TableLocks::lock() {
    std::string sql = any_of({"LOCK ", "LOCK TABLE ", "lock ", "LOCK ONLY "});
    sql += any_of(tables_);
    if (random_.chance(0.1)) sql += ", " + any_of(tables_);
    if (random_.chance(0.9))
        sql +=
            fmt::format(" IN {} MODE",
                        any_of({"ACCESS SHARE", "ACCESS SHARE", "ACCESS SHARE", "ROW SHARE",
                                "ROW EXCLUSIVE", "ROW EXCLUSIVE", "SHARE UPDATE EXCLUSIVE", "SHARE",
                                "SHARE", "SHARE ROW EXCLUSIVE", "EXCLUSIVE", "ACCESS EXCLUSIVE"}));
    return sql + (random_.chance(0.1) ? " NOWAIT;" : ";");
}

std::string TableLocks::other() {
    if (random_.chance(0.12)) {
        const std::string table = any_of(tables_);
        return any_of({"DROP TABLE " + table + ';', "DROP TABLE IF EXISTS " + table + ';',
                       "CREATE TABLE a ();", "CREATE TABLE n ();",
                       "CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3);"});
    }
    return any_of({"SAVEPOINT x;", "SAVEPOINT x;", "SAVEPOINT y;", "ROLLBACK TO x;",
                   "ROLLBACK TO x;", "RELEASE x;", "COMMIT; BEGIN;", "COMMIT; BEGIN;",
                   "ROLLBACK; BEGIN;", "COMMIT; BEGIN; SAVEPOINT x;", "COMMIT; BEGIN; SAVEPOINT x;",
                   "COMMIT; BEGIN; LOCK f IN ROW SHARE MODE;", "COMMIT;", "BEGIN;"});
}

RowLocks::RowLocks(Random& random)
    : Repertoire(random), is_crowded_(random.chance(0.25)),
      rows_(is_crowded_ ? 1 : 1 + random.below(3)),
      has_children_(!is_crowded_ && random.chance(0.6)),
      share_of_selects_(0.2 + 0.6 * random.fraction()) {}

std::string RowLocks::preamble() const {
    std::string text = "setup {\n"
                       "  CREATE TABLE p (id int PRIMARY KEY, code int UNIQUE, v int DEFAULT 0);\n"
                       "  CREATE TABLE c (id int PRIMARY KEY, p int REFERENCES p, v int);\n";
    for (std::uint32_t id = 1; id <= rows_; ++id)
        text += fmt::format("  INSERT INTO p VALUES ({0}, {0});\n", id);
    if (has_children_) text += "  INSERT INTO c VALUES (1, 1, 0);\n";
    return text + "}\nteardown { DROP TABLE c, p; }\n";
}

// The tables as they end show which writes took effect, and in what order.
std::string RowLocks::session_teardown(std::size_t session) const {
    return session < 2 ? fmt::format("teardown {{ SELECT * FROM {}; }}\n", "pc"[session]) : "";
}

std::string RowLocks::begin() {
    const std::string sql =
        any_of({"BEGIN;", "BEGIN;", "BEGIN;", "BEGIN;", "BEGIN ISOLATION LEVEL REPEATABLE READ;",
                "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;"});
    return sql + (random_.chance(0.6) ? " SAVEPOINT x;" : "");
}

std::string RowLocks::condition() {
    if (random_.chance(0.1)) return any_of({"v = 0", "v < 2", "v % 2 = 0"});
    std::string sql = fmt::format("id = {}", key());
    if (random_.chance(0.15)) sql += " AND v = 0";
    if (random_.chance(0.1)) sql += " AND pg_advisory_xact_lock_shared(1) IS NOT NULL";
    return sql;
}

std::string RowLocks::select() {
    std::string sql = "SELECT * FROM p ";
    sql += random_.chance(0.75) ? "WHERE " + condition()
                                : any_of({"ORDER BY id", "ORDER BY id DESC", "ORDER BY id LIMIT 1",
                                          "WHERE v = 0 ORDER BY code LIMIT 1", "LIMIT 2"});
    sql += any_of({" FOR KEY SHARE", " FOR KEY SHARE", " FOR SHARE", " FOR SHARE",
                   " FOR NO KEY UPDATE", " FOR UPDATE"});
    return sql + (random_.chance(0.75) ? ";" : any_of({" NOWAIT;", " SKIP LOCKED;"}));
}

std::string RowLocks::write_parent() {
    const std::string first = std::to_string(spare_key());
    const std::string second = std::to_string(spare_key());
    if (random_.chance(0.15)) return fmt::format("INSERT INTO p VALUES ({}, {});", first, second);
    const std::string action =
        random_.chance(0.6)
            ? "UPDATE p SET v = v + 1"
            : any_of({"DELETE FROM p", "UPDATE p SET id = " + first, "UPDATE p SET code = " + first,
                      "UPDATE p SET code = code + 10", "UPDATE p SET code = v + 1"});
    return fmt::format("{} WHERE {};", action, condition());
}

std::string RowLocks::write_child() {
    const std::uint32_t id = 1 + random_.below(4);
    const std::uint32_t parent = random_.chance(0.8) ? key() : spare_key();
    return any_of({fmt::format("INSERT INTO c VALUES ({}, {}, 0);", id, parent),
                   fmt::format("INSERT INTO c VALUES ({}, {}, 0);", id + 4, parent),
                   fmt::format("UPDATE c SET p = {} WHERE id = 1;", parent),
                   fmt::format("DELETE FROM c WHERE p = {};", parent), "UPDATE c SET v = v + 1;"});
}

// Mostly compatible locks on one row, which pile up holders and leave old versions held.
std::string RowLocks::crowd_in() {
    const std::string where =
        random_.chance(0.15) ? " WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL" : "";
    if (random_.chance(0.3)) return "UPDATE p SET v = v + 1" + where + ';';
    if (random_.chance(0.1)) return "DELETE FROM p" + where + ';';
    const std::string mode = any_of({"KEY SHARE", "KEY SHARE", "KEY SHARE", "KEY SHARE", "SHARE",
                                     "SHARE", "NO KEY UPDATE", "UPDATE"});
    return fmt::format("SELECT * FROM p{} FOR {}{};", where, mode,
                       random_.chance(0.1) ? " NOWAIT" : "");
}

std::string RowLocks::lock() {
    if (random_.chance(0.04))
        return any_of({"SELECT pg_advisory_xact_lock(1);", "SELECT pg_advisory_xact_lock(1);",
                       "LOCK p IN SHARE MODE;", "LOCK c IN EXCLUSIVE MODE;"});
    if (is_crowded_) return crowd_in();
    if (has_children_ && random_.chance(0.35)) return write_child();
    return random_.chance(share_of_selects_) ? select() : write_parent();
}

std::string RowLocks::other() {
    if (random_.chance(0.55)) {
        const std::string ending = end();
        return ending + ' ' + begin();
    }
    return any_of({"SAVEPOINT x;", "SAVEPOINT x;", "SAVEPOINT x;", "ROLLBACK TO x;",
                   "ROLLBACK TO x;", "RELEASE x; SAVEPOINT x;", "SELECT * FROM p;"});
}

std::optional<std::string> RowLocks::recovery() {
    return random_.chance(0.3) ? "ROLLBACK TO x;" : "ROLLBACK; " + begin();
}

}
