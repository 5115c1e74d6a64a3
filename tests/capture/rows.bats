#!/usr/bin/env bats
# The rows that a capture finds, and what it records of sizes and commits. No test times anything.
# bats file_tags=every_release

load helpers

writes=$BATS_TEST_DIRNAME/writes

setup_file() {
    use_database rows
    sql -f "$writes/schema.sql" -f - <<'SQL'
CREATE TABLE account (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), email text UNIQUE, org int, n int);
INSERT INTO account (email, org) SELECT 'hunter2-' || n, n % 20 FROM generate_series(1, 200) n;
CREATE TABLE part (id int PRIMARY KEY, n int) PARTITION BY HASH (id);
CREATE TABLE part_0 PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part_1 PARTITION OF part FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO part SELECT generate_series(1, 100);
CREATE FUNCTION try_row() RETURNS bool LANGUAGE plpgsql AS $$BEGIN
    PERFORM FROM tally WHERE id = 1 FOR UPDATE NOWAIT; RETURN true;
    EXCEPTION WHEN lock_not_available THEN RETURN false; END$$;
CREATE FUNCTION try_key() RETURNS bool BEGIN ATOMIC SELECT pg_try_advisory_xact_lock(7); END;
CREATE FUNCTION if_free() RETURNS void LANGUAGE plpgsql
    AS 'BEGIN IF try_key() THEN UPDATE tally SET n = 1 WHERE id = 1; END IF; END';
SELECT pg_stat_force_next_flush();
ANALYZE;
SQL
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

script() { printf '%s\n' "$@" >script.sql; }
planned() { capture --samples 1 -f "$@" >report; }
captured() { planned "$@" --allow-writes; }
# Compares the steps that take rows, with their keys' numbers left out.
rows_are() {
    local found
    found=$(as_run | sed -En 's/ (key=[0-9]+|from=keys_[0-9]+)//g; s/^    (row |(sort_keys|draw_key distinct))/\2/p' | paste -sd '|')
    echo "$found"
    [[ $found == "$1" ]]
}

@test "a statement's rows have its modes, a foreign key's too, and scripts share them" {
    captured "$writes/child-insert.sql" -f "$writes/parent-for-update.sql" -f "$writes/parent-no-key.sql"
    rows_are 'insert sale|lock shop rows=0 mode=key_share|lock shop rows=0|lock shop rows=0 mode=no_key_update'
    [ "$(as_run | grep -cx '    snapshot')" = 6 ]
    [ "$(as_run | grep -cx '    sleep 20ms idle varies=0.005')" = 3 ]
    [ "$(as_run | grep -cx '    sleep 50us idle')" = 3 ]
    lacks '^missing' out

    script 'BEGIN;' 'SELECT FROM shop WHERE id = 2 FOR SHARE NOWAIT;' 'UPDATE tally SET id = -id WHERE id = 5;' \
        'DELETE FROM job WHERE id = 9;' 'ROLLBACK;'
    captured script.sql
    rows_are 'lock shop rows=0 mode=share nowait|update tally rows=0 mode=update|delete job rows=0'
}

@test "keys keep their range, their order and their skew" {
    captured "$writes/transfer.sql"
    rows_are 'draw_key distinct|update tally rows=0..49|update tally rows=0..49'
    captured "$writes/sorted-transfer.sql"
    rows_are 'draw_key distinct|sort_keys 1..2|update tally rows=0..49|update tally rows=0..49'
    captured "$writes/range.sql"
    rows_are 'lock tally rows=0..190 count=10'
    captured "$writes/own-row.sql"
    grep '^distribution keys_1 per_client' out
    captured "$writes/zipf.sql"
    # The first of 1,000 has 1 / (1 + 2^-1.2 + ... + 1000^-1.2) = 0.2306.
    grep -E '^distribution keys_1 listed "0.2[1-4]' out
}

@test "upserts, triggers, MERGE and queues are seen through" {
    captured "$writes/upsert.sql" -f "$writes/trigger.sql" -f "$writes/queue-skip-locked.sql"
    rows_are 'upsert visit rows=0..4|insert entry|update tally rows=0..2|dequeue job rows=0..99999 skip_locked|update job rows=0..99999'
    captured "$writes/queue.sql"
    rows_are 'dequeue job rows=0..99999|update job rows=0..99999'
    script 'SELECT FROM shop WHERE id = 1 LIMIT 1 FOR UPDATE;'
    captured script.sql
    rows_are 'lock shop rows=0'
    script '\set id random(1, 5)' 'MERGE INTO part USING (SELECT :id + 0 * random() AS id) s ON part.id = s.id' \
        'WHEN MATCHED THEN UPDATE SET n = 1;'
    captured script.sql
    rows_are 'update part rows=0..4'
}

@test "a lock that a function only tries never waits, nor do the rows that it guards" {
    script 'SELECT try_row();'
    captured script.sql
    rows_are 'lock tally rows=0 skip_locked'
    script 'SELECT if_free();'
    captured script.sql
    grep -x '    lock advisory 1 try' out
    rows_are 'lock tally rows=0 mode=no_key_update skip_locked'
}

@test "without --allow-writes, the plan gives the rows, the rest is missing, and no key is written" {
    script '\set n random(101, 104)' '\set org random(0, 3)' 'BEGIN;' 'INSERT INTO sale (shop) VALUES (1);' \
        "UPDATE account SET n = 1 WHERE email = 'hunter2-' || :n;" 'SELECT FROM tally WHERE id = 987 FOR SHARE;' 'END;'
    planned script.sql
    rows_are 'insert sale|update account rows=0..3|lock tally rows=0 mode=share'
    grep '^missing only_planned' out
    lacks 'hunter2|[ =]987( |$)' <(grep -v '^#' out) out.conf
    captured script.sql
    lacks 'hunter2|[ =]987( |$)' <(grep -v '^#' out) out.conf

    sql -c 'VACUUM ANALYZE account'
    script '\set org random(0, 3)' 'UPDATE account SET n = 1 WHERE org = :org;'
    planned script.sql
    rows_are 'update account rows=0..39 count=10'
}

@test "what is not simulated is missing, and advice is then not confident" {
    lacking() {
        script "$2"
        captured script.sql
        grep "^missing .*$1" out
    }
    local update='UPDATE tally SET n = n + 1 WHERE id = 1'
    lacking 'matched no row' "$update AND n < 0"
    lacking 'second run' "$update AND n = 0"
    lacking 'own timeouts' "SET lock_timeout = 100; $update"
    lacking 'ROLLBACK' "BEGIN; $update; ROLLBACK"
    lacking 'serialization failures' "BEGIN ISOLATION LEVEL REPEATABLE READ; $update; END"
    "$PGCONTEND" advise out.conf --machine i5-4c -c 2 -t 5 --json | jq -e '.confident == false'
}

@test "a random sleep keeps its mean and its spread" {
    # Its standard deviation is 10 / sqrt(12) ms, or 0.29 of its mean.
    script '\set pause random(5000, 15000)' 'SELECT 1;' '\sleep :pause us'
    planned script.sql
    grep -E '^    sleep (9[89]|10[01])[0-9.]*[nu]s idle varies=0.(28|29|3)$' out
    "$PGCONTEND" run out.conf --machine i5-4c -t 500 --json | jq -e '.latency_ms | .p99 - .p50 > 5'
}

@test "every table has its size and write rate, though it has outgrown its statistics or is locked" {
    sql -c 'CREATE TABLE grown AS SELECT generate_series(1, 100) AS n' -c 'ANALYZE grown' -c 'CREATE TABLE empty ()'
    sql -c 'SELECT pg_stat_reset()' -c 'INSERT INTO grown SELECT generate_series(1, 10000)' -c 'SELECT pg_stat_force_next_flush()'
    script 'SELECT 1'
    planned script.sql
    grep -E "^size public grown pages=$(sql -c "SELECT pg_relation_size('grown') / 8192") .* writes=[1-9]" out
    grep -E '^size public tally pages=[1-9][0-9]* index_pages=[1-9][0-9]* rows=1000 writes=0$' out
    grep '^size public empty pages=0 index_pages=0 rows=0' out
    rm out
    sql -c BEGIN -c 'LOCK grown' -c "\\! '$PGCONTEND' capture -o out -f script.sql --samples 1"
    grep '^size public grown pages=[1-9]' out
}

@test "the commit settings are the server's, with the time of a flush only where it is recorded" {
    set_up() {
        sql -c "ALTER SYSTEM SET $1 = $2" -c 'SELECT pg_reload_conf()'
        eventually "current_setting('$1') = '$2'"
    }
    script 'BEGIN; SET LOCAL synchronous_commit = off; INSERT INTO entry VALUES (1, 0); END;'
    captured script.sql
    grep -x 'synchronous_commit = off' out.conf
    grep -x 'commit_flush_time = 0' out.conf

    script 'SELECT 1'
    set_up fsync on
    PGOPTIONS='-c commit_delay=30 -c commit_siblings=2' planned script.sql
    [ "$(grep -E '^(commit_|synchronous)' out.conf | paste -sd '|')" = 'commit_delay = 30|commit_siblings = 2|synchronous_commit = on' ]
    set_up track_wal_io_timing on
    sql -c "SELECT pg_stat_reset_shared('$( ((PG_RELEASE < 18)) && echo wal || echo io)')" \
        -c 'INSERT INTO sale DEFAULT VALUES' -c 'SELECT pg_stat_force_next_flush()'
    planned script.sql
    grep -E '^commit_flush_time = [1-9]' out.conf
}

teardown_file() { sql -c 'ALTER SYSTEM RESET ALL' -c 'SELECT pg_reload_conf()'; }
