#!/usr/bin/env bats
# Nothing in a script gets round capture's limits. These run on every release.
# bats file_tags=every_release
# shellcheck disable=SC2016 # $1 is SQL's.

load helpers

setup_file() {
    use_database guards
    sql <<'SQL'
CREATE SEQUENCE counter;
CREATE TABLE parent (id int PRIMARY KEY);
INSERT INTO parent VALUES (1);
CREATE TABLE child (parent int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
CREATE FUNCTION patient_read() RETURNS bigint LANGUAGE plpgsql SET lock_timeout = 0
    AS 'BEGIN RETURN (SELECT count(*) FROM parent); END';
CREATE FUNCTION stubborn() RETURNS void LANGUAGE plpgsql AS 'BEGIN LOOP
    BEGIN PERFORM pg_sleep(60); EXCEPTION WHEN query_canceled THEN END; END LOOP; END';
CREATE FUNCTION unlock() RETURNS void LANGUAGE plpgsql AS 'BEGIN RESET transaction_read_only; END';
CREATE FUNCTION bump() RETURNS bigint LANGUAGE plpgsql
    AS $$BEGIN PERFORM unlock(); RETURN nextval('counter'); END$$;
CREATE VIEW unlocking AS SELECT unlock()::text;
CREATE FUNCTION complain(code text) RETURNS void LANGUAGE plpgsql
    AS $$BEGIN RAISE 'ungültiger Wert »hunter2«' USING ERRCODE = code; END$$;
SQL
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

gone="NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = 'pgcontend')"

# stopped MESSAGE SCRIPT [OPTION]...
stopped() {
    echo "$2" >script.sql
    run capture -f script.sql "${@:3}"
    echo "$2: $output"
    [[ $status != 0 && $output =~ $1 && ! -e out ]]
}

@test "no script lifts the statement timeout" {
    local short=(--statement-timeout 500ms)
    stopped 'sql:1: .*statement timeout' 'SET statement_timeout = 0; SELECT pg_sleep(30);' "${short[@]}"
    stopped 'statement timeout' 'BEGIN; RESET ALL; SELECT pg_sleep(30);' "${short[@]}" --allow-writes
    stopped 'statement timeout' "BEGIN; SELECT set_config('statement_timeout', '0', true); SELECT pg_sleep(30);" "${short[@]}"
    stopped 'cancelled at the statement timeout of 500ms' 'SELECT stubborn()' "${short[@]}"
    eventually "$gone"
}

@test "no script lifts the lock timeout, even within one statement" {
    echo 'SET lock_timeout = 0; TABLE parent;' >set.sql
    echo 'SELECT patient_read()' >function.sql
    for script in set.sql function.sql; do
        run sql -c BEGIN -c 'LOCK parent' -c "\\! '$PGCONTEND' capture -o out -f $script --statement-timeout 30s"
        [[ $output == *"$script:1: "*'lock timeout'* ]]
    done
}

@test "no script lifts the read-only mode" {
    local refusal='read-only|SQLSTATE 0A000' write="SELECT nextval('counter');"
    stopped "$refusal" "BEGIN; SET TRANSACTION READ WRITE; $write"
    stopped "$refusal" "BEGIN; SET transaction_read_only TO DEFAULT; $write"
    stopped "$refusal" "SELECT set_config('transaction_read_only', NULL, true), nextval('counter')"
    stopped "$refusal" "SELECT set_config('transaction_' || 'read_only', NULL, true), nextval('counter')"
    stopped "$refusal" 'SELECT bump()'
    stopped "$refusal" "BEGIN; TABLE unlocking; $write"
    echo "BEGIN READ WRITE; SET default_transaction_read_only = off; COMMIT AND CHAIN; $write" >chain.sql
    capture -f chain.sql
    [ "$(sql -c 'SELECT is_called FROM counter')" = f ]
}

@test "a variable cannot commit" {
    stopped 'begins with a variable' 'BEGIN; INSERT INTO parent VALUES (2); :finish;' -D finish=COMMIT --allow-writes
    stopped 'begins with a variable' 'BEGIN; INSERT INTO parent VALUES (2); COMM:rest;' -D rest=IT --allow-writes
    stopped 'syntax error' 'BEGIN; INSERT INTO parent VALUES (2) :rest;' -D 'rest=; COMMIT' --allow-writes
}

@test "a script's savepoints are its own, and neither they nor its commits lift a guard" {
    stopped 'sql:1: no savepoint' 'BEGIN; RELEASE pgcontend; SELECT 1;'
    stopped 'sql:1: no savepoint' 'BEGIN; SAVEPOINT a; ROLLBACK TO :name; SELECT 1;' -D name=pgcontend_inner
    stopped 'statement timeout' 'INSERT INTO parent VALUES (2); SELECT pg_sleep(30);' --statement-timeout 500ms --allow-writes
    echo 'BEGIN; SAVEPOINT pgcontend; INSERT INTO parent VALUES (2); RELEASE pgcontend; END \; TABLE parent;' >script.sql
    capture -f script.sql --allow-writes --samples 2
    [ "$(sql -c 'SELECT count(*) FROM parent')" = 1 ]
}

@test "Ctrl-C and SIGTERM cancel the statement, and leave nothing" {
    # With this off, only a cancellation ends the sleep.
    echo 'BEGIN; SET client_connection_check_interval = 0; SELECT pg_sleep(600);' >slow.sql
    for signal in INT TERM; do
        "$PGCONTEND" capture -o out -f slow.sql --statement-timeout 1h 2>errors 3>&- &
        eventually "EXISTS (SELECT FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)')"
        kill -s "$signal" $!
        wait $! || status=$?
        [[ $status == 1 && $(<errors) == *interrupted* && $(ls) == $'errors\nslow.sql' ]]
        eventually "$gone"
    done
}

@test "an imported statement that fails in any way is left out, and counted" {
    cat >statements.csv <<'CSV'
queryid,calls,mean_exec_time,query
1,10,1,SELECT 1 / $1
2,10,1,SELECT pg_sleep($1)
3,10,1,SELECT pg_terminate_backend(pg_backend_pid())
4,10,1,SELECT complain($1)
5,10,1,SELECT 'cut off
6,10,1,SELEC 1
7,10,1,SELECT no_such_function($1)
8,30,7,TABLE parent
CSV
    printf '%s\n' 'queryid,$1' 1,0 2,30 3, 4,XX000 >parameters.csv
    capture --statements-csv statements.csv --parameters parameters.csv --statement-timeout 500ms 2>warnings
    [ "$(grep -c 'left out statement [1-7]' warnings)" = 7 ]
    grep -x 'coverage calls=0.3 time=0.75' out
    grep '^missing left_out "7 statements' out
}

@test "deferred constraints take their locks, unless the script rolls back" {
    echo 'BEGIN; INSERT INTO child VALUES (1); END;' >block.sql
    echo 'INSERT INTO child VALUES (1);' >alone.sql
    for script in block.sql alone.sql; do
        capture -f "$script" --allow-writes --samples 3
        grep -x '    lock relation parent mode=row_share' out
        grep '^    read parent ' out
    done
    sed -i s/END/ROLLBACK/ block.sql
    capture -f block.sql --allow-writes --samples 3
    lacks 'lock relation parent' out
}

@test "no message shows a value, however it is quoted" {
    hides() { stopped "$@" && [[ $output != *hunter2* && $output != *31337* ]]; }
    hides 'SQLSTATE 22P02' "SELECT complain('22P02')"
    hides 'SQLSTATE 42501' "SELECT complain('42501')"
    hides 'SQLSTATE 22008' 'SELECT make_date(31337, 13, 1)'
    hides 'syntax error \(' 'SELECT 1 31337'
    hides 'syntax error \(' 'SELECT 1 $q$hunter2$q$'
    hides 'syntax error at "parent"' "SELECT 'é hunter2' FORM parent"
    hides 'SQLSTATE 22023' "SET work_mem = 'hunter2'"
}
