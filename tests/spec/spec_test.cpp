#include "generator.hpp"
#include "support/catch.hpp"
#include "support/designs.hpp"

#include <filesystem>
#include <fstream>

namespace pgcontend::spec {
namespace {

std::string output_of(std::string_view text) {
    return transcript(parse_spec(text, "t.spec"), settings_from({}));
}

std::string refusal_of(std::string_view text) {
    try {
        output_of(text);
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

TEST_CASE("every design prints what PostgreSQL 18 printed for each spec in conf/specs") {
    int specs = 0;
    for (std::filesystem::path path :
         std::filesystem::directory_iterator(PGCONTEND_SOURCE_DIR "/conf/specs")) {
        if (path.extension() != ".spec") continue;
        ++specs;
        const Spec spec = read_spec(path);
        std::ifstream file(path.replace_extension(".out"));
        const std::string real(std::istreambuf_iterator<char>(file), {});
        for (const Options& design : lock_designs()) {
            CAPTURE(path, design);
            CHECK(transcript(spec, settings_from(design)) == real);
        }
    }
    CHECK(specs >= 6);
}

TEST_CASE("line ends, odd spaces, a byte order mark and the case of keywords change nothing") {
    CHECK(output_of("\xef\xbb\xbfSESSION s\r\nStep\xc2\xa0"
                    "a {\r\nBEGIN }\r\nPERMUTATION a\r\n"
                    "Permutation a") ==
          output_of("session s\nstep a {\nBEGIN }\npermutation a\npermutation a\n"));
}

TEST_CASE("what is not supported is refused with its line") {
    for (const std::string third_line :
         {"step b { VACUUM }",
          "step b { LOCK t IN WEAK MODE }",
          "step b { LOCK public.t }",
          "step b { SET work_mem = 1 }",
          "step b { SET deadlock_timeout = 0 }",
          "step b { SET lock_timeout = 'nan' }",
          "step b { COMMIT AND CHAIN }",
          "step b { CREATE TABLE t (i int REFERENCES u) }",
          "step b { CREATE TABLE t (i int, FOREIGN KEY (i) REFERENCES u) }",
          "step b { CREATE TABLE t (LIKE u) }",
          "step b { CREATE TABLE t () INHERITS (u) }",
          "step b { CREATE TEMP TABLE t () }",
          "step b { CREATE TABLE t () WITH (fillfactor = 50) }",
          "step b { CREATE TABLE t OF u }",
          "step b { CREATE TABLE t (i int) PARTITION BY blacklist (i) }",
          "step b { CREATE TABLE t PARTITION OF u FOR VALUES IN (1 + 1) }",
          "step b { CREATE TABLE t PARTITION OF u FOR VALUES IN (1.5) }",
          "step b { CREATE TABLE t PARTITION OF u FOR VALUES FROM (k) TO (2) }",
          "step b { CREATE TABLE t PARTITION OF u (CHECK (i > 0)) DEFAULT }",
          "step b { DROP INDEX t }",
          "step b { DROP TABLE public.t }",
          "step b { BEGIN READ ONLY }",
          "step b { PREPARE TRANSACTION 'x' }",
          "step b { SET lock_timeout = -1 }",
          "step b { SET lock_timeout = 1, 2 }",
          "step b { SET lock_timeout = 10s }",
          "step b { SET lock_timeout FROM CURRENT }",
          "step b { LOCK a234567890123456789012345678901234567890123456789012345678901234 }",
          "step b { /* }",
          "step b { BEGIN",
          "step a { }",
          "permutation b",
          "permutation a(a)",
          "setup { }"}) {
        CAPTURE(third_line);
        CHECK(refusal_of("session s\nstep a { BEGIN }\n" + third_line).starts_with("t.spec:3: "));
    }
}

TEST_CASE("a statement on rows whose outcome cannot be known exactly is refused with its line") {
    const std::string setup =
        "setup { CREATE TABLE t (id int PRIMARY KEY, v smallint, s text, c char(2), d date); "
        "CREATE TABLE kid (id int REFERENCES t); CREATE TABLE odd (i int CHECK (i > 0)); "
        "CREATE TABLE part (i int) PARTITION BY LIST (i); CREATE TABLE f (x float); "
        "INSERT INTO t VALUES (2, 0, 'b'), (1, 0, 'a') }\n"
        "session one step a { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT id FROM t; COMMIT }\n"
        "session two step b { ";
    const auto refusal_for = [&](const std::string& sql) {
        return refusal_of(setup + sql + " } permutation a b");
    };
    CHECK(refusal_for("SELECT id, s FROM t WHERE id > 0 ORDER BY id FOR UPDATE") == "accepted");

    std::string many_updates, deep_sum = "SELECT 1", many_results;
    for (int count = 0; count < 200; ++count) {
        many_updates += "UPDATE t SET v = 1;";
        deep_sum += " + 1";
        many_results += "SELECT id FROM t;";
    }
    for (const auto& [sql, reason] : std::vector<std::pair<std::string, std::string>>{
             {"SELECT id FROM t ORDER BY v", "depends on the plan"},
             {"UPDATE t SET v = 1 WHERE id > 0", "depends on the plan"},
             {"DELETE FROM t WHERE id = 3 AND pg_advisory_lock(1) IS NOT NULL", "on the plan"},
             {"SELECT id FROM t WHERE pg_advisory_lock(1) IS NOT NULL; "
              "SELECT pg_advisory_unlock(1)",
              "depends on the plan"},
             {"SELECT id FROM t WHERE pg_try_advisory_lock(id)", "not supported"},
             {"SELECT id FROM t ORDER BY s", "collation"},
             {"SELECT v AS id FROM t ORDER BY id", "ORDER BY"},
             {"SELECT * FROM t", "not read"},
             {"SELECT xmax FROM t", "no column"},
             {"SELECT count(*) FROM t", "agg_star"},
             {"SELECT id FROM t, kid", "one table"},
             {"SELECT id FROM t WHERE id = '1'", "types do not match"},
             {"UPDATE t SET v = 1 / 0 WHERE id = 3", "division by zero"},
             {"UPDATE t SET v = v + 40000", "range"},
             {"UPDATE t SET c = 'a'", "fill"},
             {"UPDATE t SET d = '2023-02-29'", "YYYY-MM-DD"},
             {"UPDATE t SET s = 'caf\xc3\xa9'", "ASCII"},
             {"UPDATE t SET v = 1 RETURNING id", "returningList"},
             {"INSERT INTO t VALUES (1), ('x')", "types do not match"},
             {"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING", "onConflictClause"},
             {"INSERT INTO kid VALUES (1, 1)", "one value"},
             {"INSERT INTO odd VALUES (1)", "CONSTR_CHECK"},
             {"INSERT INTO part VALUES (1)", "partitioning"},
             {"SELECT * FROM f", "the type"},
             {"CREATE TABLE u (i int REFERENCES t ON DELETE CASCADE)", "NO ACTION"},
             {"CREATE TABLE u (i int REFERENCES t DEFERRABLE)", "DEFERRABLE"},
             {"CREATE TABLE u (i float, i int)", "is taken"},
             {"CREATE TABLE u (xmin int)", "is taken"},
             {"CREATE TABLE u (i float PRIMARY KEY, j int PRIMARY KEY)", "one primary key"},
             {"CREATE TABLE u (i float, UNIQUE (j))", "no column"},
             {"CREATE TABLE u (i int CONSTRAINT t_pkey UNIQUE)", "is taken"},
             {"SELECT * FROM pg_locks", "system catalog"},
             {"BEGIN; LOCK t_pkey", "an index"},
             {"CREATE TABLE t_pkey ()", "an index"},
             {"CREATE TABLE u (i float PRIMARY KEY); DROP TABLE IF EXISTS u_pkey", "an index"},
             {"CREATE TABLE u (i serial); SELECT * FROM u_i_seq", "a sequence"},
             {"CREATE INDEX ON t (v)", "only in the setup"},
             {"DROP TABLE kid", "only in the setup"},
             {"DROP TABLE t", "refers to"},
             {"BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t VALUES (3)", "only one session"},
             {many_updates, "one page"},
             {"UPDATE t SET s = '" + std::string(2000, 'x') + "'", "a row may take"},
             {deep_sum, "levels deep"},
             {many_results, "a step of its own"}}) {
        const std::string refusal = refusal_for(sql);
        CAPTURE(sql, refusal);
        CHECK(refusal.starts_with("t.spec:3: "));
        CHECK(refusal.find(reason) != std::string::npos);
    }
}

TEST_CASE("a refusal gives the line of the statement, and not that of its block") {
    CHECK(refusal_of("session s step a { BEGIN; -- ;\n/* ;\n*/ LOCK t;\n\nVACUUM }")
              .starts_with("t.spec:5: "));
}

TEST_CASE("too many interleavings are refused before any runs") {
    std::string text;
    for (const char name : std::string_view("abcdefghi"))
        text += std::string("session s step ") + name + " { }\n";
    CHECK(refusal_of(text).find("list the permutations") != std::string::npos);
}

TEST_CASE("a step that nothing can free is cancelled, and a teardown that would hang is reported") {
    const std::string output = output_of("setup { CREATE TABLE t () } teardown { DROP TABLE t }\n"
                                         "session one step a { BEGIN; LOCK t }\n"
                                         "session two step b { BEGIN; LOCK t } permutation a b");
    CHECK(output.find("isolationtester: canceling step b after 360 seconds\n"
                      "step b: <... completed>\n"
                      "ERROR:  canceling statement due to user request\n"
                      "teardown waits for ever") != std::string::npos);
}

}
}
