#!/usr/bin/env bats
# What a watch keeps, what it does to the server, and where it works.

bats_require_minimum_version 1.5.0
# shellcheck source=tests/diagnose/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

setup_file() {
    make_shop watching
    sql <<'EOF'
CREATE EXTENSION pg_stat_statements;
CREATE TABLE events (at date, shop int) PARTITION BY RANGE (at);
SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%L) TO (%L)',
              n, current_date - n, current_date - n + 1) FROM generate_series(0, 49) n \gexec
CREATE INDEX ON events (shop);
EOF
}

# bats test_tags=every_release
@test "statements are put together into their transactions, with the locks that the server shows" {
    local statements=('BEGIN;' 'UPDATE tally SET n = n + 1 WHERE id = :id;' 'INSERT INTO sale (shop) VALUES (:id);')
    locks=$(printf '%s\n' "${statements[@]}" "SELECT count(*) FROM pg_locks
        WHERE pid = pg_backend_pid() AND relation >= 16384;" | sql -v id=1)
    printf '%s\n' '\set id random(1, 1000)' "${statements[@]/%/$'\n\\sleep 5 ms'}" 'END;' >write.sql
    echo "SELECT count(*), pg_sleep(0.01) FROM events WHERE at > now() - interval '2 days';" >recent.sql
    traffic 6 -f write.sql -f recent.sql
    diagnose -T 3
    holds '.transactions | length == 2'
    holds "any(.transactions[]; [.statements[].name] == [\"UPDATE tally\", \"INSERT sale\"]
        and .relation_locks == $locks and .idle_ms > 5)"
    holds '.overflow[0] | (.transaction | test("^SELECT events \\[-?[0-9]+]$")) and .relation_locks >= 101'
}

@test "the folder repeats the diagnosis with no server, serves other commands, and holds no value" {
    held hot "UPDATE shop SET label = 'hunter2' WHERE id = 777 /* comment9 */;"
    traffic 4 -f hot.sql
    diagnose "dbname=$PGDATABASE password=swordfish" -T 2 --machine db.r6g.large -o saved/
    lacks -r 'hunter2|swordfish|comment9|label =' saved
    cmp out.json saved/diagnosis.json
    PGHOST=$PWD "$PGCONTEND" diagnose saved --machine db.r6g.large --json | cmp - out.json
    grep -q '<h1>Database watching is limited by one hot row of shop</h1>' saved/diagnosis.html
    grep -q '^size .*tally' saved/traffic.workload
    # A label is no counter, and RDS has no shell in which to tune malloc.
    holds 'all(.remedies[]; .keys != ["spread_counter"])'
    "$PGCONTEND" advise saved/traffic.conf --machine db.r6g.large --json |
        jq -e '.bottleneck == "row_locks" and all(.remedies[], .will_not_help[]; .keys != ["malloc"])'
    "$PGCONTEND" report saved/diagnosis.json -o report.html

    diagnose -T 1 --query-text -o saved
    grep -q hunter2 saved/diagnosis.html
}

@test "a statement that two transactions run does not join them into one" {
    printf '%s\n' 'BEGIN;' 'UPDATE tally SET n = 1 WHERE id = :client_id + 1;' 'SELECT pg_sleep(0.02);' 'END;' >one.sql
    sed 's/tally SET n = 1/shop SET label = NULL/' one.sql >other.sql
    traffic 6 -f one.sql -f other.sql
    diagnose -T 5
    holds '[.transactions[] | [.statements[].name]] | sort ==
        [["UPDATE shop", "SELECT pg_sleep()"], ["UPDATE tally", "SELECT pg_sleep()"]]'
}

@test "the script that shows diagnose finds its hot row" {
    run -0 "$BATS_TEST_DIRNAME/../../scripts/try-diagnose.sh" -T 2
    [[ $output == *'One hot row of revenue'*'pgbench measures '[0-9]* ]]
}

@test "a folder with somebody else's files is refused before the watch" {
    mkdir theirs
    echo mine >theirs/diagnosis.json
    run -2 "$PGCONTEND" diagnose -o theirs
    [[ $output == *'give -o another folder'* && $(<theirs/diagnosis.json) == mine ]]
}

@test "a role that cannot see the sessions is told what to ask for" {
    sql -c 'CREATE ROLE outsider LOGIN'
    PGUSER=outsider run -2 "$PGCONTEND" diagnose
    [[ $output == *'GRANT pg_monitor TO outsider;'* ]]
}

@test "Ctrl-C keeps what it has" {
    PGUSER=$MONITOR timeout --preserve-status -s INT 1.5 "$PGCONTEND" diagnose --json -o saved >out.json
    holds '.server.watched_s < 5 and .server.cost.samples > 2'
    [ -s saved/samples.json ]
}

@test "looks at a large lock table back off to 1% of the time" {
    session 'SELECT count(pg_advisory_lock(n)) FROM generate_series(1, 5000) n'
    eventually 'count(*) >= 5000 FROM pg_locks'
    diagnose -T 2
    # The last look has not been paid for yet.
    holds '.server | .cost.looks > 0 and .cost.looking_s - .cost.longest_look_s <= 0.01 * .watched_s'
}

@test "pg_locks is left alone where the connections have room for too many locks" {
        "$BATS_TEST_DIRNAME/../support/with-postgres.sh" -c max_locks_per_transaction=262144 \
        -c max_connections=4 -c max_wal_senders=0 -c max_worker_processes=0 -c autovacuum_worker_slots=1 \
        psql -X -c "\\! ${PGCONTEND@Q} diagnose -T 1 --json >out.json" 3>&-
holds '.server.cost.looks == 0 and (.cautions[0] | test("a watch of 27 s or more"))'
}

@test "pg_stat_lock is used where there is one" {
    sql -c 'SET allow_system_table_mods = on' -c "CREATE VIEW pg_catalog.pg_stat_lock AS
        SELECT (1000 * extract(epoch FROM clock_timestamp()))::int8 AS fastpath_exceeded" \
        -c 'GRANT SELECT ON pg_stat_lock TO PUBLIC'
    diagnose -T 1
    sql -c 'SET allow_system_table_mods = on' -c 'DROP VIEW pg_catalog.pg_stat_lock'
    holds '.server.fastpath_exceeded_per_s >= 1000'
}

@test "it works through PgBouncer in transaction mode, and leaves the pooled session as it was" {
    command -v pgbouncer >/dev/null || PATH=$PATH:/usr/sbin
    command -v pgbouncer >/dev/null || skip "there is no pgbouncer"
    printf '%s\n' '[databases]' "* = host=$PGHOST port=$PGPORT user=$MONITOR" '[pgbouncer]' \
        "unix_socket_dir = $PGHOST" 'listen_port = 6543' 'auth_type = any' 'pool_mode = transaction' \
        'default_pool_size = 1' >"$PGHOST/pgbouncer.ini"
    local as=()
    ((EUID != 0)) || as=(-u nobody)
    in_background pgbouncer "${as[@]}" "$PGHOST/pgbouncer.ini"
    held hot 'UPDATE tally SET n = n + 1 WHERE id = 1;'
    traffic 4 -f hot.sql
    until [ -S "$PGHOST/.s.PGSQL.6543" ]; do kill -0 "${started[0]}" && sleep 0.05; done

    diagnose port=6543 -T 1
    holds '.bottleneck == "row_locks"'
    [ "$(sql -p 6543 -c "SELECT count(*) FROM pg_settings WHERE source = 'session'
        AND name NOT IN ('application_name', 'client_encoding')")" = 0 ] # PgBouncer sets those two.
}

@test "it works on a standby" {
    local as=() folder=$PGHOST/standby
    ((EUID != 0)) || as=(runuser -u nobody --)
    (cd / && "${as[@]}" pg_basebackup -D "$folder" -R --checkpoint=fast --no-sync &&
        "${as[@]}" pg_ctl start -D "$folder" -o '-p 5433' -l "$folder/log" 3>&-)
    started+=("$(head -n 1 "$folder/postmaster.pid")")
    held advisory 'SELECT pg_advisory_xact_lock(42);'
    PGPORT=5433 traffic 4 -f advisory.sql
    diagnose port=5433 -T 2
    holds '.server.standby and .bottleneck == "lock_conflicts" and all(.cautions[]; test("could not be read") | not)'
}
