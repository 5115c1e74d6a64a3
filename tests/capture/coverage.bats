#!/usr/bin/env bats
# What a capture says that it has seen, and what it has not.
# shellcheck disable=SC2016 # $1 is SQL's.

load helpers

setup_file() {
    use_database coverage
    sql <<'SQL'
CREATE EXTENSION pg_stat_statements;
CREATE TABLE plain (id int PRIMARY KEY, a int);
INSERT INTO plain SELECT generate_series(1, 5000);
CREATE TABLE indexed (id int PRIMARY KEY, a int UNIQUE);
CREATE TABLE parted (day int, a int) PARTITION BY HASH (day);
SELECT format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES WITH (MODULUS 8, REMAINDER %s)', n, n)
FROM generate_series(0, 7) n \gexec
CREATE FUNCTION nested() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM parted); END';
CREATE PROCEDURE work() LANGUAGE sql AS 'SELECT 1';
CREATE ROLE app LOGIN IN ROLE pg_read_all_data;
CREATE ROLE monitor LOGIN IN ROLE pg_read_all_data, pg_read_all_stats;
ANALYZE;
SQL
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sql -c "SET pg_stat_statements.track = none" -c 'SELECT pg_stat_statements_reset()' >/dev/null
}

# traffic TIMES STATEMENT [OPTION]...
traffic() { for ((n = 0; n < $1; n++)); do echo "$2;"; done | sql "${@:3}" >/dev/null; }
gaps() { awk '$1 == "missing" { print $2 }' out | paste -sd ' '; }

@test "a script that runs whole lacks nothing, and its plans are named" {
    echo 'SELECT * FROM plain WHERE id = :id' >lookup.sql
    capture -f lookup.sql -D id=1 -M prepared --samples 2 >report
    [[ $(head -n 1 report) == *'100% of the calls and 100% of the time. Nothing is known to be missing.' ]]
    grep -x 'coverage calls=1 time=1' out
    grep -x 'transaction "lookup (planned)" plan=custom script=lookup' out
    grep -x 'transaction "lookup (generic)" plan=generic script=lookup' out
    grep -x 'transaction "lookup (replanned)" plan=replanned script=lookup' out
}

@test "what a script's steps cannot show is missing" {
    lacking() {
        echo "$2" >script.sql
        capture -f script.sql --samples 16 "${@:3}"
        [ "$(gaps)" = "$1" ]
    }
    lacking only_planned 'SELECT * FROM plain WHERE id = 1 FOR UPDATE'
    lacking unknown 'CREATE TEMP TABLE scratch (a int)' --allow-writes
    lacking unknown 'BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE indexed; END'
    lacking unknown $'\\set n random(0, 2)\nSELECT * FROM parted WHERE day = 1 OR :n = 0'
    PGOPTIONS='-c parallel_setup_cost=0 -c min_parallel_table_scan_size=0' lacking parallel_workers 'SELECT sum(id) FROM plain'
    PGOPTIONS='-c track_counts=off' lacking no_counts 'TABLE indexed'
    lacks 'scans=|^statistics' out
}

@test "a session's settings reach its later transactions, and pg_sleep uses no CPU" {
    printf '%s\n' "SELECT set_config('app.day', '3', false);" \
        "SELECT 1 / (current_setting('app.day') = '3')::int, pg_sleep(0.02);" >script.sql
    capture -f script.sql --samples 2
    grep -E '^    sleep [0-9.]+[mun]s$' out
    lacks 'compute execution time=([0-9]{2}[0-9.]*ms|[0-9]{5}[0-9.]*us|[0-9]{8}ns)' out
}

# bats test_tags=every_release
@test "the shares are of this database's top-level queries, live and in the manual's export" {
    traffic 6 'SELECT * FROM plain WHERE id = 1' -U app
    PGOPTIONS='-c pg_stat_statements.track=all' traffic 2 'SELECT nested()'
    traffic 9 'SHOW work_mem' -U app
    traffic 9 'SELECT 1' -d postgres
    local time
    time=$(PGOPTIONS='-c pg_stat_statements.track=none' sql -c "SELECT sum(total_exec_time) FILTER (WHERE calls = 6)
        / sum(total_exec_time) FROM pg_stat_statements WHERE toplevel AND calls IN (2, 6) AND query ~ '^SELECT'")
    shares_are_right() {
        sed -n 's/^coverage calls=\(.*\) time=/\1 /p' out | awk -v time="$time" '{ print; right = $1 == 0.75 && ($2 - time) ^ 2 < 1e-12 } END { exit !right }'
    }

    manual_query "SELECT 'q'" | psql -X --csv -U app >own.csv
    capture --statements-csv own.csv
    shares_are_right
    [ "$(gaps)" = 'unreadable no_boundaries only_planned' ]

    manual_query "SELECT 'q'" | psql -X --csv >all.csv
    for source in --statements --statements-csv=all.csv; do
        capture "$source" --top 1
        shares_are_right
        [ "$(gaps)" = 'beyond_top only_planned' ]
    done
}

# bats test_tags=every_release
@test "a capture's own runs do not show in the next" {
    traffic 5 'SELECT * FROM plain WHERE id = 1' -U app
    echo 'TABLE indexed' >script.sql
    capture -f script.sql --samples 2
    capture --statements --samples 2 user=monitor
    printf '%s\n' 'queryid,$1' "$(awk '$1 == "run" { print $2 }' out),1" >parameters.csv
    for mode in simple prepared simple; do
        capture --statements --parameters parameters.csv -M "$mode" --samples 2 user=monitor
        [[ $(grep '^    run ' out) == *' weight=5' && $(grep -c '^    run ' out) == 1 && -z $(gaps) ]]
        grep -x 'coverage calls=1 time=1' out
    done
}

# bats test_tags=every_release
@test "boundaries are lost where transactions began, or may have, and a procedure is no query" {
    traffic 3 'PREPARE p AS TABLE parted; EXECUTE p; DEALLOCATE p'
    capture --statements
    [ "$(gaps)" = only_planned ]
    grep 'weight=3$' out
    PGOPTIONS='-c pg_stat_statements.track_utility=off' capture --statements
    [ "$(gaps)" = 'no_boundaries only_planned' ]
    traffic 2 'BEGIN; CALL work(); COMMIT'
    capture --statements
    [ "$(gaps)" = 'unknown no_boundaries only_planned' ]
    grep '^missing no_boundaries .*2 times' out
}

# bats test_tags=every_release
@test "a count is an upper bound only where pruning or a reused plan could lower it" {
    cat >statements.csv <<'CSV'
queryid,calls,plans,query
by_key,1,1,SELECT * FROM parted WHERE day = $1
by_other,1,1,SELECT * FROM parted WHERE a = $1
whole,1,1,TABLE parted
one_index,1,0,SELECT * FROM plain WHERE id = $1
spare_index,1,0,SELECT * FROM indexed WHERE id = $1
never_reused,1,1,SELECT * FROM indexed WHERE id = $1
write,1,0,WITH w AS (UPDATE indexed SET a = $1 WHERE id = $2) SELECT
CSV
    capture --statements-csv statements.csv --samples 2
    [ "$(awk '$NF == "upper_bound" { print $2 }' out | paste -sd ' ')" = 'by_key spare_index' ]
    [ "$(gaps)" = 'no_times no_boundaries only_planned upper_bound' ]
    [ "$(grep -cx '    lock transaction' out)" = 1 ]
    grep -x 'coverage calls=1' out
}

@test "planning time counts, nested rows do not, and a second database is refused" {
    printf '%s\n' dbid,toplevel,calls,total_exec_time,total_plan_time,query '5,t,3,1,0,TABLE plain' \
        '5,t,1,1,2,TABLE indexed' '5,f,9,9,9,TABLE parted' >statements.csv
    capture --statements-csv statements.csv --top 1
    grep -x 'coverage calls=0.75 time=0.25' out
    echo '6,t,1,1,0,TABLE plain' >>statements.csv
    run capture --statements-csv statements.csv
    [[ $status == 2 && $output == *'statements.csv:5: dbid'* ]]
}
