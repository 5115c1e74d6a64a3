#!/usr/bin/env bats
# Scripts run as pgbench runs them. A script that sees a wrong value divides by zero.

load helpers

setup_file() {
    use_database pgbench
    pgbench -iq -s 2 -I dtpG 2>/dev/null
    sql <<'SQL'
CREATE TABLE seen (number int, value text);
CREATE TABLE shop (id int PRIMARY KEY, label text);
INSERT INTO shop SELECT generate_series(1, 10);
CREATE TABLE sale (id int PRIMARY KEY, shop int REFERENCES shop DEFERRABLE INITIALLY DEFERRED);
SQL
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# script LINE...
script() { printf '%s\n' "$@" >script.sql; }
captured() { capture -f script.sql --samples 2 "$@"; }
# The steps that decide which relations are locked.
steps() { as_run | sed -En 's/^    (lock relation )?(.*savepoint|commit|(shop|sale|seen).*)$/\2/p' | paste -sd '|'; }
weights() { sed -n 's/^    run .* weight=//p' out | paste -sd ' '; }
# near 'NUMBER...' 'NUMBER...' TOLERANCE
near() {
    echo "$1 against $2"
    awk -v a="$1" -v b="$2" -v most="$3" 'BEGIN { n = split(a, x); if (n != split(b, y)) exit 1
        for (i = 1; i <= n; i++) if ((x[i] - y[i]) ^ 2 > most ^ 2) exit 1 }'
}

# bats test_tags=every_release
@test "expressions have the values that pgbench gives them" {
    local expression number=0 variables=(-D default_seed=5432 -D yes=on -D none=null -D real=1.5e2)
    while read -r expression; do
        printf '\\set x %s\n' "$expression" | tee -a script.sql >>record.sql
        echo "INSERT INTO seen VALUES ($((++number)), ':x');" >>record.sql
        echo "SELECT 1 / count(*) FROM seen WHERE (number, value) = ($number, ':x');" >>script.sql
    done <"$BATS_TEST_DIRNAME/expressions.txt"
    pgbench -n -t 1 -f record.sql "${variables[@]}"
    captured "${variables[@]}"
}

@test "each path through a script is a transaction, with its share" {
    script '\set r random(1, 100)' '\if :r <= 70' 'TABLE shop;' '\elif :r <= 90' 'TABLE sale;' \
        '\elif :r = 91' 'TABLE seen;' '\endif'
    captured
    near "$(weights)" '0.7 0.2 0.09 0.01' 0.015
    [ "$(steps)" = 'shop|shop_pkey|sale|sale_pkey|seen' ]
    lacks '^missing' out
    near "$("$PGCONTEND" run out.conf -t 5000 --json | jq .per_transaction.relation_locks)" 1.81 0.05
    captured -M prepared
    grep -x 'transaction "script path 2 (generic)" plan=generic script="script path 2"' out
}

@test "a branch may depend on the server's answer, and one that was never taken is missing" {
    script 'SELECT random() < 0.25 AS rare \gset' '\if :rare' 'TABLE seen;' '\endif'
    captured
    near "$(weights)" '0.75 0.25' 0.07
    lacks '^missing' out
    script '\if :client_id = 3' 'TABLE seen;' '\endif' 'TABLE shop;'
    captured
    grep '^missing unknown "the branches' out
}

@test "joined statements and pipelines hold their locks together" {
    script 'TABLE seen \; TABLE shop;' 'TABLE seen;'
    captured
    [ "$(steps)" = 'seen|shop|shop_pkey|commit|seen' ]
    script '\startpipeline' 'TABLE seen;' 'TABLE shop;' '\syncpipeline' 'TABLE seen;' '\endpipeline'
    captured -M prepared
    [[ $(steps) == 'seen|shop|shop_pkey|commit|seen|seen|'* ]]
    run captured
    [[ $status == 2 && $output == *'script.sql:1: a pipeline needs -M'* ]]
}

@test "aset keeps the last row of each joined statement, or nothing" {
    script '\set c 3' 'SELECT 1 AS a \; SELECT id AS b FROM shop ORDER BY id \; SELECT 0 AS c WHERE false \aset' \
        'SELECT 1 / (:a + :b + :c = 14)::int;'
    pgbench -n -t 1 -f script.sql
    captured
}

# bats test_tags=every_release
@test "a rollback to a savepoint undoes its writes and frees its locks" {
    script 'BEGIN; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SAVEPOINT a; SAVEPOINT b;' \
        'INSERT INTO seen VALUES (-1); ROLLBACK TO a; INSERT INTO seen VALUES (-2); RELEASE a; SAVEPOINT c;' \
        'SELECT 1 / (sum(number) = -2)::int FROM seen WHERE number < 0; END;'
    captured --allow-writes
    [ "$(steps)" = "$(printf '%s|' savepoint savepoint 'seen mode=row_exclusive' rollback_to_savepoint{,} savepoint \
        'seen mode=row_exclusive' release_savepoint savepoint seen)release_savepoint" ]
    "$PGCONTEND" run out.conf -t 10
}

# bats test_tags=every_release
@test "a transaction sees what earlier ones wrote, and takes its own locks again" {
    script "UPDATE shop SET label = 'a' WHERE id = 1;" 'UPDATE shop SET label = label || 1 WHERE id = 1;' \
        "SELECT count(*) AS found FROM shop WHERE label = 'a1' \\gset" 'SELECT 1 / :found;'
    local update='shop mode=row_exclusive|shop_pkey mode=row_exclusive|commit'
    for mode in simple prepared; do
        captured --allow-writes -M $mode
        [[ $(steps) == "$update|$update|shop|shop_pkey"* ]]
        lacks '^missing' out
    done
    [ "$(sql -c 'SELECT count(label) FROM shop')" = 0 ]
}

@test "a commit ends local settings, and leaves constraints deferred for the next" {
    script "SET app.a = 1; BEGIN; SET LOCAL app.a = 2; INSERT INTO seen VALUES (0); END;" \
        "SELECT 1 / (current_setting('app.a') = '1')::int;" \
        'BEGIN; INSERT INTO sale VALUES (1, 11); INSERT INTO shop VALUES (11); END;'
    captured --allow-writes
}

@test "a script may use and drop a table that it made, whose locks are then inferred" {
    script 'CREATE TABLE scratch_:client_id (a int);' 'INSERT INTO scratch_0 VALUES (1);' 'DROP TABLE scratch_:client_id;'
    captured --allow-writes -M prepared
    [ "$(sed -En 's/^    (lock relation .*=|(commit))/\2/p' out | head -n 5 | paste -sd ' ')" = \
        'access_exclusive commit row_exclusive commit access_exclusive' ]
    grep '^missing unknown .*inferred' out
}

@test "the built-in scripts lock what pgbench's do, at the database's scale" {
    local name
    for name in tpcb-like simple-update select-only; do
        pgbench --show-script=$name 2>$name.sql
        capture -f $name.sql -s 2 --allow-writes --samples 2
        grep '^    lock' out >theirs
        capture -b "${name:0:3}@3" --allow-writes --samples 2
        grep '^    lock' out | cmp theirs
        grep -x "    run \"$name\" weight=3" out
    done
    script 'SELECT 1 / (:scale = :expected)::int'
    captured -s 7 -D expected=7
    captured -s 7 -D expected=2 -b select 2>warnings
    grep 's is ignored' warnings
}
