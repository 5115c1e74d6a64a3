#!/usr/bin/env bats
# What capture records of indexes and settings, live and from the manual's query of pg_locks.
# bats file_tags=every_release

load helpers

setup_file() {
    use_database indexes
    sql <<'SQL'
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE elsewhere LOCATION '';
CREATE SCHEMA "a.b";
CREATE TABLE owner (id int PRIMARY KEY);
CREATE TABLE "a.b"."t USING x" (id int, owner int REFERENCES owner, a int, "B" varchar, span int4range);
INSERT INTO "a.b"."t USING x" (id, a) SELECT n, n / 2 FROM generate_series(1, 2000) n;
CREATE VIEW t AS TABLE "a.b"."t USING x";
SET search_path = "a.b";
CREATE INDEX spare ON "t USING x" (a, "B");
CREATE INDEX spare_gist ON "t USING x" USING gist (span);
CREATE INDEX expression ON "t USING x" (lower("B"));
CREATE INDEX partial ON "t USING x" ("B") WHERE a IS NULL;
CREATE INDEX ordered ON "t USING x" (a DESC);
CREATE INDEX pattern ON "t USING x" ("B" text_pattern_ops);
CREATE INDEX scanned ON "t USING x" (id);
CREATE UNIQUE INDEX one ON "t USING x" ("B", id);
ALTER TABLE "t USING x" ADD CONSTRAINT apart EXCLUDE USING gist (span WITH &&);
CREATE INDEX supports ON "t USING x" (owner, a);
CREATE INDEX constant ON "t USING x" (a) WHERE "B" = 'hunter2';
CREATE INDEX moved ON "t USING x" (a) TABLESPACE elsewhere;
CREATE INDEX clustered ON "t USING x" (a);
ALTER TABLE "t USING x" CLUSTER ON clustered;
CREATE INDEX invalid ON "t USING x" (a);
UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'invalid'::regclass;
RESET search_path;
CREATE TABLE heir () INHERITS ("a.b"."t USING x");
CREATE INDEX supports_above ON heir (owner);

CREATE TABLE tree (k int, a int, b int, c int, d int) PARTITION BY LIST (k);
CREATE TABLE tree_1 PARTITION OF tree FOR VALUES IN (1);
CREATE TABLE branch PARTITION OF tree FOR VALUES IN (2, 3) PARTITION BY LIST (k);
CREATE TABLE tree_2 PARTITION OF branch FOR VALUES IN (2);
CREATE TABLE tree_3 PARTITION OF branch FOR VALUES IN (3);
CREATE INDEX tree_spare ON tree (a);
CREATE INDEX tree_scanned ON tree (b);
CREATE INDEX tree_supports ON tree (c);
ALTER TABLE tree_3 ADD FOREIGN KEY (c) REFERENCES owner;
CREATE INDEX tree_uneven ON tree (d);
ALTER INDEX tree_3_d_idx SET (fillfactor = 50);
ANALYZE;
SET enable_seqscan = off;
SELECT FROM "a.b"."t USING x" WHERE id = 1;
SELECT FROM tree_2 WHERE b = 1;
SELECT FROM tree_3 WHERE b = 1;
SELECT pg_stat_force_next_flush();
CREATE ROLE anyone LOGIN;
SQL
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo 'BEGIN; SELECT sum(id + a) FROM t; SELECT * FROM tree WHERE k = 1;' >script.sql
    manual_query 'SELECT l.pid' >query.sql
}

# Exports pg_locks as a role with no rights, while another session has run its arguments.
import() {
    sql "$@" -c '\! psql -X -U anyone --csv -f query.sql -o locks.csv' >/dev/null
    capture --locks-csv locks.csv
}

line_of() { grep -E "^[a-z_]+ (a\.b\.)?$1 " out; }
defined() { grep using= out | grep -o 'relname=[a-z_]*' | cut -d= -f2 | sort | paste -sd ' '; }

has_the_facts() {
    [[ $(line_of spare) == *' nspname=a.b relname=spare scans=0 using="btree (a, ""B"")"' ]]
    grep '^table .* nspname=a.b relname="t USING x"$' out
    [[ $(line_of scanned) == *' scans=1' ]]
    [[ $(line_of one) == *' unique scans=0' && $(line_of apart) == *' unique scans=0' ]]
    [[ $(line_of supports) == *' foreign_key scans=0' && $(line_of supports_above) == *' foreign_key scans=0' ]]
    lacks hunter2 out
    grep -E '^statistics days=' out
    local key
    for key in max_prepared_transactions max_worker_processes max_wal_senders autovacuum_max_workers deadlock_timeout; do
        grep -x "$key = $(sql -c "SHOW $key")" out.conf
    done
    if ((PG_RELEASE >= 18)); then grep '^autovacuum_worker_slots = ' out.conf; else lacks worker_slots out.conf; fi
    "$PGCONTEND" run out.conf -t 1 --set warmup=0
}

@test "only an index that nothing needs, and that can be rebuilt, has a definition" {
    capture -f script.sql --samples 2
    has_the_facts
    [ "$(defined)" = 'ordered partial pattern spare spare_gist tree_spare' ]
    [[ $(line_of partial) == *'using="btree (""B"") WHERE (a IS NULL)"' ]]
    [[ $(line_of tree_scanned) == *' scans=2' && $(line_of tree_supports) == *' foreign_key scans=0' ]]

    capture -f script.sql --samples 2 --anonymise
    lacks 'using=|relname=|nspname=' out
    grep ' unique scans=0' out
}

@test "a spare partitioned index comes with its whole tree, though one partition was locked" {
    capture -f script.sql --samples 2
    local table
    for table in tree_1 branch tree_2 tree_3; do
        line_of "$table" | grep "nspname=public relname=$table\$"
        line_of "${table}_a_idx" | grep -E "parent=$table part_of=tree_spare .*relname=${table}_a_idx( scans=0)?\$"
    done
    lacks tree_3_b_idx out
}

@test "an index that a plan would scan has no definition, though the plan never ran" {
    echo 'DELETE FROM tree WHERE k = 1 AND a = 1' >script.sql
    PGOPTIONS='-c enable_seqscan=off' capture -f script.sql --samples 2
    [[ $(line_of tree_spare) == *' scans=0' ]]
}

@test "the manual's query of pg_locks has the same facts, for indexes of plain columns" {
    import -f script.sql
    has_the_facts
    [ "$(defined)" = 'spare spare_gist' ]
    import -c BEGIN -c 'ALTER INDEX tree_scanned RENAME TO other' -c 'TABLE tree'
    [[ $(line_of tree_scanned) == *' scans=2' && $(line_of tree_3_b_idx) == *' part_of=tree_scanned '* ]]

    PGOPTIONS='-c track_counts=off' sql -f script.sql -c '\! psql -X --csv -f query.sql -o locks.csv'
    capture --locks-csv locks.csv
    lacks 'scans=|using=' out
    grep '^missing no_counts' out
}

@test "that query does not wait for DDL, and shows who does" {
    cat >ddl.sql <<'SQL'
BEGIN;
TABLE t;
LOCK t, tree;
\! psql -Xqc 'SELECT count(*) FROM tree' >/dev/null 3>&- &
DO 'BEGIN WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted) LOOP PERFORM pg_sleep(0.01); END LOOP; END';
SQL
    PGOPTIONS='-c statement_timeout=20s' import -f ddl.sql
    [ "$(defined)" = 'spare spare_gist' ]
    grep '^missing waiting "the wait of 1 of 2 sessions for a table' out
    [ "$(grep -c '^transaction ' out)" = 1 ]
}

@test "the statistics' age is that of their reset, and never more than the database's" {
    seconds() { awk -F= '/^statistics/ { print int($2 * 86400) }' out; }
    local start=$SECONDS
    use_database young
    echo 'SELECT 1' >script.sql
    sql -c 'CREATE TABLE t ()' -c 'ANALYZE t' -c 'SELECT pg_sleep(1)'
    capture -f script.sql --samples 1
    (($(seconds) >= 1 && $(seconds) <= SECONDS - start))
    sql -c 'SELECT pg_stat_reset()'
    local age
    capture -f script.sql --samples 1
    age=$(sql -c "SELECT extract(epoch FROM now() - stats_reset)::int FROM pg_stat_database WHERE datname = 'young'")
    (($(seconds) <= age))
}
