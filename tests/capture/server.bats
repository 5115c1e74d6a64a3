#!/usr/bin/env bats
# Capture against the throwaway server that on-release.sh starts.
# shellcheck disable=SC2016 # $1 is SQL's.

load helpers

setup_file() {
    sql <<'SQL'
CREATE EXTENSION pg_stat_statements;
CREATE TABLE orders (id int, a int, b int) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE orders_%s PARTITION OF orders FOR VALUES FROM (%s) TO (%s)',
              n, n * 1000, n * 1000 + 1000) FROM generate_series(0, 11) n \gexec
INSERT INTO orders SELECT n, n, n FROM generate_series(0, 11999) n;
CREATE INDEX ON orders (id); CREATE INDEX ON orders (a); CREATE INDEX ON orders (b);
CREATE TABLE plain (id int PRIMARY KEY, a int, note text);
CREATE INDEX plain_a ON plain (a);
INSERT INTO plain SELECT n, 0 FROM generate_series(1, 5000) n;
ANALYZE;
CREATE ROLE reader LOGIN IN ROLE pg_read_all_data;
SQL
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' '\set id random(0, 12 * 1000 - 1)' 'SELECT * FROM orders WHERE id = :id;' >lookup.sql
}

teardown() {
    if [[ -n ${pooler:-} ]]; then kill "$(<"$pooler/pid")" && rm -r "$pooler"; fi
}

# "TOTAL|FAST PATH" in pg_locks after the last statement. The others come before its transaction.
real() {
    local statement arguments=()
    for statement in "${@:1:$#-1}" BEGIN "${@: -1}"; do arguments+=(-c "$statement"); done
    sql "${arguments[@]}" -c "SELECT count(*), count(*) FILTER (WHERE fastpath)
        FROM pg_lock_status() WHERE pid = pg_backend_pid() AND locktype = 'relation'" | tail -n 1
}

# The same for a replay, of the whole mix or of one transaction.
replayed() {
    if (($# > 0)); then sed -i "s/^    run .*/    run \"$1\"/" out; fi
    "$PGCONTEND" run out.conf -t "${runs:-50}" --set warmup=0 --json |
        jq -r '.per_transaction | "\(.relation_locks + 0)|\(.fastpath_locks + 0)"'
}

same() {
    echo "$1 against $2"
    [[ $1 == "$2" && $1 == [1-9]* ]]
}

# bats test_tags=fast_path
@test "12 partitions replay with the server's counts under custom and generic plans" {
    local prepare='PREPARE p AS SELECT * FROM orders WHERE id = $1'
    local generic='SET plan_cache_mode = force_generic_plan'
    capture -f lookup.sql
    same "$(replayed)" "$(real 'SELECT * FROM orders WHERE id = 5')"
    [ "$(as_run | grep -c '^    lock .*among=12')" = 4 ]
    [ "$(grep -c '^    read .*_id_idx among=12' out)" -gt 0 ]
    lacks '^    read .*_[ab]_idx' out

    capture -f lookup.sql -M prepared >report
    grep -E 'executions 1 to 7:( 8 \(8\)){5} 52 \([0-9]+\) (8|14) ' report
    same "$(replayed 'lookup (planned)')" "$(real "$prepare" 'EXECUTE p(5)')"
    same "$(replayed 'lookup (generic)')" "$(real "$generic" "$prepare" 'EXECUTE p(5)' 'EXECUTE p(5)')"
    same "$(replayed 'lookup (replanned)')" "$(real "$generic" "$prepare" 'EXECUTE p(5)')"
}

# bats test_tags=fast_path
@test "a table that gains indexes replays with the server's counts across the 16-slot edge" {
    sql -c 'CREATE TABLE growing (a int)'
    echo 'SELECT * FROM growing WHERE a = 1' >growing.sql
    for indexes in {1..18}; do
        sql -c 'CREATE INDEX ON growing (a)'
        ((indexes > 12)) || continue
        capture -f growing.sql --samples 2
        same "$(replayed)" "$(real "$(<growing.sql)")"
    done
    if grep -x 'design = pg17' out.conf; then same "$(replayed)" '19|16'; fi
}

# bats test_tags=fast_path
@test "OIDs that crowd one group overflow in a replay as they do on the server" {
    # Large objects use up OIDs, so that every index gets a multiple of 4.
    sql <<'SQL'
CREATE TABLE crowded (a int);
DO $$ BEGIN FOR i IN 1..24 LOOP
    WHILE lo_create(0)::bigint % 4 <> 3 LOOP END LOOP;
    CREATE INDEX ON crowded (a);
END LOOP; END $$;
SQL
    echo 'SELECT * FROM crowded' >crowded.sql
    capture -f crowded.sql
    same "$(replayed)" "$(real 'SELECT * FROM crowded')"
    [[ $(replayed) == '25|1'[67] ]]
}

@test "writes are only planned without the flag, and are rolled back with it" {
    printf '%s\n' 'BEGIN;' 'UPDATE plain SET a = a + 1 WHERE id = :id;' \
        'SELECT * FROM plain WHERE id = 2 FOR UPDATE;' 'END;' >write.sql
    capture -f write.sql -D id=1
    grep '^missing only_planned' out
    [ "$(sql -c "SELECT pg_stat_get_tuples_updated('plain'::regclass)")" = 0 ]
    capture -f write.sql -D id=1 --allow-writes
    lacks '^missing' out
    grep -x '    lock transaction' out
    same "$(replayed)" "$(real 'UPDATE plain SET a = 1 WHERE id = 1; SELECT * FROM plain WHERE id = 2 FOR UPDATE')"
    [ "$(sql -c 'SELECT sum(a) FROM plain')" = 0 ]
}

@test "statements that block others or outlive a rollback are refused before any runs" {
    for statement in 'LOCK plain' 'TRUNCATE plain' 'PREPARE p AS SELECT 1' '\shell true'; do
        printf 'SELECT 1;\n%s\n' "$statement" >bad.sql
        run capture -f bad.sql
        [[ $status == 2 && $output == *bad.sql:2* ]]
    done
}

@test "weights, several transactions, variables, sleeps and advisory locks come through" {
    cat >mixed.sql <<'SQL'
-- a comment; with a semicolon
\set a least(random_zipfian(1, 9, 1.5), abs(-4)) + \
       random_gaussian(1, 9, 2.5) % 3 + int(random_exponential(1, 9, 3.0) / 2.0)
SELECT pg_advisory_lock(987654321);
SELECT id AS found, ';' AS s FROM plain WHERE id = :a::int \gset
\sleep 20 us
SELECT count(*) FROM orders WHERE id = :found AND $q$;$q$ <> 'top secret';
SELECT pg_advisory_unlock(987654321);
SQL
    for mode in simple extended prepared; do
        capture -f mixed.sql@3 -f lookup.sql -M "$mode" --samples 4 user=reader
        grep -E '^    run "?mixed.* weight=3' out
        grep -x '    sleep 20us idle' out
        grep -x '    unlock advisory 1 scope=session' out
        lacks '987654321|secret' out out.conf
        "$PGCONTEND" run out.conf -t 20
    done
    capture -f mixed.sql
    [ "$(as_run | grep -cx '    commit')" = 3 ]
}

@test "a session lock is released in the replay if, and only if, the script releases it" {
    printf '%s\n' '\set k random(1, 1000000)' 'SELECT pg_advisory_lock(:k);' >leak.sql
    capture -f leak.sql 2>warnings
    grep 'ends with a session lock still held' warnings
    "$PGCONTEND" run out.conf -t 8000 --set max_connections=2 | grep 'out of shared memory'

    cat leak.sql lookup.sql lookup.sql lookup.sql - <<<'SELECT pg_advisory_unlock(:k);' >tidy.sql
    capture -f tidy.sql 2>warnings
    [ ! -s warnings ]
    grep -x '    draw_key' out
    "$PGCONTEND" run out.conf -t 200 --json | jq -e '.locks.peak_held < 20'
}

@test "a lock that is only tried never waits in the replay, and pooling is ruled out" {
    printf '%s\n' 'SELECT pg_try_advisory_lock(42);' '\sleep 1 ms' 'SELECT pg_advisory_unlock(42);' >try.sql
    capture -f try.sql
    grep -x '    lock advisory 1 scope=session try' out
    "$PGCONTEND" run out.conf -c 4 -t 50 --set warmup=0 >replay
    grep 'actually processed: 200' replay
    lacks 'Lock:advisory' replay
    "$PGCONTEND" advise out.conf --machine i5-4c -c 4 -t 5 --json |
        jq -e '.will_not_help[] | select(.keys == ["pool"]).reason | test("session advisory")'

    sql -c "CREATE FUNCTION claim() RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN pg_try_advisory_xact_lock(1); END'"
    printf '%s\n' 'SELECT claim();' 'SELECT pg_advisory_xact_lock(2);' >claim.sql
    capture -f claim.sql --samples 2
    [ "$(as_run | grep 'lock advisory' | paste -sd '|')" = '    lock advisory 1 try|    lock advisory 2' ]
}

@test "advisory keys that are hashes of a few names stay few, and a range may cross zero" {
    printf '%s\n' '\set q random(1, 3)' "SELECT pg_advisory_xact_lock(hashtext('queue' || :q))" >few.sql
    capture -f few.sql --samples 100
    grep -x '    lock advisory 1..3' out
    printf '%s\n' '\set q random(-2, 2)' 'SELECT pg_advisory_xact_lock(:q)' >signed.sql
    capture -f signed.sql --samples 100
    grep -x '    lock advisory 1..5' out
}

# bats test_tags=fast_path
@test "odd names, sub-partitions, views and TOAST work, and a flag hides the names" {
    sql <<'SQL'
CREATE SCHEMA "é té";
CREATE TABLE "é té"."a""b #{1..2}" (k int, body text) PARTITION BY RANGE (k);
SELECT format('CREATE TABLE "é té".p%s PARTITION OF "é té"."a""b #{1..2}" FOR VALUES FROM (%s) TO (%s)
               PARTITION BY RANGE (k)', n, n * 2, n * 2 + 2) FROM generate_series(0, 1) n \gexec
SELECT format('CREATE TABLE leaf%s PARTITION OF "é té".p%s FOR VALUES FROM (%s) TO (%s)',
              n, n / 2, n, n + 1) FROM generate_series(0, 3) n \gexec
INSERT INTO "é té"."a""b #{1..2}" SELECT k, string_agg(md5(n::text), '')
FROM generate_series(0, 3) k, generate_series(1, 500) n GROUP BY k;
CREATE VIEW "my view" AS TABLE "é té"."a""b #{1..2}";
SQL
    printf '%s\n' '\set k random(0, 3)' 'SELECT md5(body) FROM "my view" WHERE k = :k' >odd.sql
    capture -f odd.sql
    same "$(replayed)" "$(real 'SELECT md5(body) FROM "my view" WHERE k = 1')"
    grep 'lock relation "é té.p0" among=2' out
    grep 'lock relation leaf0 among=4' out
    grep '^    read pg_toast' out
    capture -f odd.sql --anonymise >report
    lacks 'leaf|my view|té|odd' out out.conf report
}

@test "pg_stat_statements gives upper bounds, or real counts with sample parameters" {
    sql -c 'SELECT pg_stat_statements_reset()'
    pgbench -n -t 30 -f lookup.sql
    capture --statements --top 1
    grep '^transaction .* upper_bound$' out
    grep 'weight=30$' out
    grep '^    read orders_3_id_idx' out
    [[ $(replayed) == '52|'* ]]

    sql --csv -P tuples_only=off -c "SELECT 'q' || queryid AS queryid, calls, mean_exec_time, query
        FROM pg_stat_statements WHERE query LIKE 'SELECT * FROM orders%'" >statements.csv
    printf '%s\n' 'queryid,$1' "$(sed -n '2s/,.*//p' statements.csv),42" >parameters.csv
    capture --statements-csv statements.csv --parameters parameters.csv
    lacks upper_bound out
    same "$(replayed)" '8|8'
}

@test "a statement that several users run has all their calls, and their mean time" {
    printf '%s\n' queryid,calls,mean_exec_time,query '1,1,1,TABLE plain' '1,3,5,TABLE plain' >statements.csv
    capture --statements-csv statements.csv | grep -E '^ +4 .* 4000 '
}

@test "calls whose mark may separate thousands get a warning" {
    printf '%s\n' 'queryid;calls;query' '1;1.200;TABLE plain' '2;900;TABLE orders' >statements.csv
    capture --statements-csv statements.csv 2>&1 | grep 'statements.csv: .* separates thousands'
}

@test "a script reads the same however it was saved, and its title is named as the cause" {
    printf '\xef\xbb\xbf\\SET id RANDOM(1, 9);\r\n\r\n\xc2\xa0select\xc2\xa0* FROM ORDERS WHERE id = :id;;\r\n' >saved.sql
    capture -f saved.sql
    same "$(replayed)" "$(real 'SELECT * FROM orders WHERE id = 5')"
    sed -i '1i Lookups' lookup.sql
    run capture -f lookup.sql
    [[ $status == 2 && $output == *'lookup.sql:1: a statement that begins with "lookups"'* ]]
}

@test "an imported statement is not run unless the user gives it a row of parameters" {
    printf '%s\n' queryid,calls,query '1,5,SELECT pg_sleep(60)' '2,4,SELEC 1' '3,3,TABLE gone' >statements.csv
    run capture --statements-csv statements.csv
    [[ $status == 0 && $output == *'left out statement 3'* ]]
    printf '%s\n' 'queryid,$1' 1, >parameters.csv
    run capture --statements-csv statements.csv --parameters parameters.csv --statement-timeout 1s
    [[ $output == *'statement timeout'* ]]
}

@test "5,000 partitions replay with the server's counts" {
    sql <<'SQL'
CREATE TABLE many (id int) PARTITION BY LIST (id);
SELECT format('CREATE TABLE many_%s PARTITION OF many FOR VALUES IN (%s)', n, n)
FROM generate_series(1, 5000) n \gexec
SQL
    echo 'SELECT count(*) FROM many' >many.sql
    capture -f many.sql --statement-timeout 1min --samples 1
    same "$(runs=2 replayed)" "$(real "$(<many.sql)")"
}

@test "the manual's query of pg_locks imports with the server's counts" {
    manual_query 'SELECT l.pid' >query.sql
    sql -c BEGIN -c 'SELECT count(*) FROM orders' -c '\! psql -X --csv -f query.sql -o locks.csv'
    capture --locks-csv locks.csv
    same "$(replayed)" "$(real 'SELECT count(*) FROM orders')"
}

@test "a failure gives the server's message, no secret, and leaves the old file" {
    fails() {
        run capture "${@:2}"
        echo "$output"
        [[ $status != 0 && $output == *"$1"* && $output != *hunter2* && $(cat out*) == "$old" ]]
    }
    local old
    capture -f lookup.sql --samples 1
    old=$(cat out*)
    echo 'SELECT * FROM missing' >missing.sql
    echo "SELECT 'hunter2'::int" >literal.sql
    echo 'SELECT pg_sleep(60)' >slow.sql
    fails 'missing.sql:1: relation "missing" does not exist' -f lookup.sql -f missing.sql
    fails 'invalid input syntax' -f literal.sql
    fails 'statement timeout' -f slow.sql --statement-timeout 1s
    fails 'No such file' -f lookup.sql "host='$PWD' password=hunter2"
    fails malformed -f lookup.sql "host='$PWD' password=a hunter2"

    run sql -c BEGIN -c 'LOCK orders' -c "\\! '$PGCONTEND' capture -o out -f lookup.sql"
    [[ $output == *'lock timeout'* && $(cat out*) == "$old" ]]
}

@test "it works through PgBouncer in transaction mode, and leaves nothing in the session" {
    local program as_owner=()
    program=$(PATH=$PATH:/usr/sbin command -v pgbouncer) || [[ -n ${CI:-} ]] || skip 'no pgbouncer'
    pooler=$(mktemp -d /tmp/pgcontend-pooler.XXXXXX)
    echo '"postgres" ""' >"$pooler/users"
    printf '%s\n' '[databases]' "postgres = host=$PGHOST" '[pgbouncer]' 'listen_addr =' \
        'listen_port = 5432' "unix_socket_dir = $pooler" 'pool_mode = transaction' \
        'default_pool_size = 1' 'auth_type = trust' "auth_file = $pooler/users" \
        "pidfile = $pooler/pid" "logfile = $pooler/log" >"$pooler/ini"
    if ((EUID == 0)); then chown -R nobody "$pooler" && as_owner=(-u nobody); fi
    "$program" -d "${as_owner[@]}" "$pooler/ini" 3>&-
    pg_isready -h "$pooler" || sleep 2

    state() {
        sql -h "$pooler" -c "SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements),
            (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'),
            (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
                                                AND name <> 'client_encoding')"
    }
    local before
    before=$(state)
    printf '%s\n' "SET work_mem = '9MB';" 'SELECT pg_advisory_lock(1);' 'SELECT 1 / :n;' >stateful.sql
    capture -f lookup.sql -f stateful.sql -D n=1 --samples 2 -M prepared "host=$pooler"
    same "$(state)" "$before"
    run capture -f stateful.sql -D n=0 -M prepared "host=$pooler"
    [[ $output == *'division by zero'* ]]
    same "$(state)" "$before"

    # The pool has no second session from which to look for a lock wait.
    echo 'SELECT pg_sleep(0.4)' >slow.sql
    capture -f slow.sql --samples 1 "host=$pooler"
    [[ $(state) == *"|${before#*|}" ]]
}
