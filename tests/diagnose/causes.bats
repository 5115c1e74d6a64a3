#!/usr/bin/env bats
# Each cause, on a real server and with only pg_monitor. The clients sleep within their
# transactions, so that the host's cores do not matter.

# shellcheck source=tests/diagnose/helpers.bash
source "$BATS_TEST_DIRNAME/helpers.bash"

setup_file() { make_shop causes; }

@test "a hot row is named, with its table, and the model predicts its rate" {
    held hot 'UPDATE tally SET n = n + 1 WHERE id = 1;'
    traffic 16 -f hot.sql
    diagnose -T 3
    holds '.bottleneck == "row_locks" and .confident and .headroom < 1.1'
    holds '.summary.limit | test("One hot row of tally.*UPDATE tally")'
    holds '.server.waits["Lock:transactionid"] + .server.waits["Lock:tuple"] > 0.9'
    holds '.observed[0] | .figure == "tps" and .is_evidence and .agrees'
    holds 'any(.remedies[]; .keys == ["spread_counter"] and .gain > 2) and .blocking[0].blocked_sessions > 1'
}

@test "a hot row at a third of its capacity is the first limit, and that capacity is within 30%" {
    held hot 'UPDATE tally SET n = n + 1 WHERE id = 1;'
    capacity=$(pgbench -n -T 2 -c 8 -f hot.sql | sed -n 's/^tps = \([0-9]*\).*/\1/p')
    # Prepared, so that no constant gives the row away.
    held hot 'UPDATE tally SET n = n + 1 WHERE id = :id;'
    traffic 8 -f hot.sql -D id=1 -M prepared -R $((capacity / 3))
    diagnose -T 12 --growth 5
    holds '.bottleneck == "none" and .first_limit == "row_locks"'
    within 30 .capacity_tps "$capacity"
    holds '.growth.keeps_up == false and .load[0].mean_ms < .load[-1].mean_ms'
}

@test "inserts that wait for the parent of their foreign key get FOR NO KEY UPDATE" {
    held child 'INSERT INTO sale (shop) VALUES (1);'
    held parent 'SELECT id FROM shop WHERE id = 1 FOR UPDATE;'
    traffic 16 -f child.sql@9 -f parent.sql@1
    diagnose -T 4
    holds '.bottleneck == "row_locks" and (.summary.limit | test("of shop"))'
    holds '[.transactions[].statements[].name] | sort == ["INSERT sale", "SELECT shop"]'
    holds 'any(.remedies[]; .keys == ["no_key_update"])'
}

@test "an advisory lock is named, with a rate that the server itself has not counted" {
    held advisory 'SELECT pg_advisory_xact_lock(42);'
    traffic 8 -f advisory.sql
    diagnose -T 3
    holds '.bottleneck == "lock_conflicts" and (.summary.limit | test("advisory lock"))'
    within 30 .capacity_tps .server.tps
    holds '.server.tps > 15 and .server.tps < 60 and .remedies[0].keys == ["shorter_hold"]'
}

# bats test_tags=every_release
@test "DDL queued behind an idle transaction comes first, and the remedies end it" {
    echo 'SELECT n FROM tally WHERE id = 1;' >read.sql
    traffic 4 -f read.sql -R 200
    session 'BEGIN; SELECT count(*) FROM tally'
    eventually "count(*) = 1 FROM pg_stat_activity WHERE state = 'idle in transaction'"
    root=$(sql -c "SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction'")
    session 'ALTER TABLE tally ADD COLUMN note text'
    eventually "count(*) = 5 FROM pg_locks WHERE NOT granted"

    diagnose -T 2 -o saved
    holds '.bottleneck == "lock_conflicts" and .capacity_tps == null and .cautions == []'
    holds ".blocking[0] | .pid == $root and .blocked_sessions == 5 and .blocked_s > 1"
    holds '.blocking[0].blocks[0] | .statement.name == "ALTER TABLE tally" and .blocks[0].sessions == 4'
    "$PGCONTEND" diagnose saved >text
    head -n 1 text | grep "pid $root had blocked 5 sessions"

    jq -r '.remedies[0].statements[]' out.json | sql
    eventually "count(*) = 0 FROM pg_locks WHERE NOT granted"
    jq -r '.remedies[1].statements[]' out.json | sql
    eventually "count(*) = 0 FROM pg_stat_activity WHERE pid = $root"
}

# bats test_tags=every_release
@test "a slow commit is named, though its flush time is fitted and so proves nothing" {
    sql -c 'ALTER SYSTEM SET fsync = on' -c 'SELECT pg_reload_conf()'
    echo 'INSERT INTO sale (shop) VALUES (:client_id + 1);' >insert.sql
    PGOPTIONS='-c commit_delay=20000 -c commit_siblings=0' traffic 8 -f insert.sql
    diagnose -T 2
    sql -c 'ALTER SYSTEM RESET fsync' -c 'SELECT pg_reload_conf()'
    holds '.bottleneck == "commit" and .remedies[0].keys == ["synchronous_commit"]'
    holds '.summary.first_step | test("afford to lose")'
    holds '(.fitted[0].what | test("flush")) and all(.observed[]; .is_evidence | not)'
}

@test "a nearly full lock table is named, with where it will fail to within 10%" {
    room=$(sql <<'EOF' 2>&1 | grep -o '[0-9]*$'
DO $$ DECLARE n int := 0; BEGIN LOOP PERFORM pg_advisory_xact_lock(n); n := n + 1; END LOOP;
EXCEPTION WHEN out_of_memory THEN RAISE NOTICE '%', n; END $$
EOF
    )
    session "SELECT count(pg_advisory_lock(n)) FROM generate_series(1, $room * 85 / 100) n"
    eventually "count(*) >= $room * 84 / 100 FROM pg_locks"
    echo 'SELECT n FROM tally WHERE id = 1;' >read.sql
    traffic 2 -f read.sql -R 50
    diagnose -T 1 --machine db.r6g.xlarge
    holds '.bottleneck == "lock_table" and .remedies[0].settings.max_locks_per_transaction > 64'
    within 10 .server.lock_table.runs_out_at_locks "$room"
    # RDS has no ALTER SYSTEM.
    holds '.remedies[0] | .statements == [] and (.steps[0] | test("parameter group"))'
}

@test "a quiet server is called so, and our own samples do not count as its traffic" {
    diagnose -T 1 --machine m7i.large -o saved
    grep -q '^size .*tally' saved/traffic.workload
    holds '.bottleneck == "none" and .remedies == [] and .blocking == [] and .server.tps < 5'
    echo 'SELECT n FROM tally WHERE id = 1;' >read.sql
    traffic 2 -f read.sql -R 50
    diagnose -T 2 --machine m7i.large
    holds '.bottleneck == "none" and .server.active < 0.5 and .server.tps > 10'
}

@test "a wait that is not simulated is named and explained, and nothing is predicted" {
    printf '%s\n' 'SET vacuum_cost_delay = 50;' 'SET vacuum_cost_limit = 1;' \
        'VACUUM (DISABLE_PAGE_SKIPPING) tally;' >vacuum.sql
    traffic 1 -f vacuum.sql
    diagnose -T 1 --machine m7i.large --growth 2
    holds '.bottleneck == "outside_model" and (.summary.limit | test("^Timeout:VacuumDelay.*throttled"))'
    holds '[.tps, .capacity_tps, .headroom, .growth] == [null, null, null, null] and .remedies == []'
}

@test "deadlocks are counted, and the remedy for them is given with no gain" {
    printf '%s\n' '\set a 1 + :client_id % 2' '\set b 3 - :a' 'BEGIN;' \
        'UPDATE tally SET n = n + 1 WHERE id = :a;' '\sleep 20 ms' \
        'UPDATE tally SET n = n + 1 WHERE id = :b;' 'END;' >cross.sql
    PGOPTIONS='-c deadlock_timeout=50ms' traffic 4 -f cross.sql
    diagnose -T 2
    holds '.bottleneck == "row_locks" and .server.deadlocks > 0'
    holds 'any(.remedies[]; .keys == ["lock_order"] and .gain == null)'
}

@test "a concurrent index build that waits is shown, but hides no hot row and ends no session" {
    session 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM sale'
    eventually "count(*) = 1 FROM pg_stat_activity WHERE state = 'idle in transaction'"
    session 'CREATE INDEX CONCURRENTLY ON shop (label)'
    eventually "count(*) = 1 FROM pg_locks WHERE NOT granted"
    held hot 'UPDATE tally SET n = n + 1 WHERE id = 1;'
    traffic 8 -f hot.sql
    diagnose -T 3
    holds '.bottleneck == "row_locks" and (.summary.limit | test("hot row of tally.*stops no traffic"))'
    holds 'all(.remedies[]; .keys != ["end_blocker"])'
}

@test "a session advisory lock that is held while the client works sets the capacity" {
    printf '%s\n' 'SELECT pg_advisory_lock(7);' '\sleep 20 ms' 'SELECT pg_advisory_unlock(7), n FROM tally WHERE id = 1;' >work.sql
    traffic 8 -f work.sql
    diagnose -T 4
    holds '.bottleneck == "lock_conflicts"'
    within 30 .capacity_tps 100
}

@test "a counter whose value is used is neither spread nor moved" {
    held number 'UPDATE tally SET n = n + 1 WHERE id = 1 RETURNING n;'
    traffic 8 -f number.sql
    diagnose -T 2
    holds '.bottleneck == "row_locks" and .remedies[0].keys == ["shorter_hold"]'
    holds 'all(.remedies[]; .keys != ["spread_counter"] and .keys != ["hot_row_last"])'
}
