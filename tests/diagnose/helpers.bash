# What the tests of diagnose against a server share.

# shellcheck source=tests/capture/helpers.bash
source "$BATS_TEST_DIRNAME/../capture/helpers.bash"

# A watch of a few seconds can miss a quick statement, so a test that fails gets a second sample.
export BATS_TEST_RETRIES=1

# A database of its own, and a role that has only pg_monitor.
make_shop() {
    use_database "$1"
    sql <<EOF
CREATE ROLE $1_monitor LOGIN IN ROLE pg_monitor;
CREATE TABLE tally (id int PRIMARY KEY, n bigint NOT NULL DEFAULT 0);
INSERT INTO tally SELECT generate_series(1, 1000);
CREATE TABLE shop (id int PRIMARY KEY, label text);
INSERT INTO shop SELECT generate_series(1, 1000);
CREATE TABLE sale (id bigserial PRIMARY KEY, shop int REFERENCES shop);
ANALYZE;
EOF
    export MONITOR=$1_monitor
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    started=()
}

teardown() {
    if ((${#started[@]} > 0)); then
        kill "${started[@]}" 2>/dev/null || true
        wait "${started[@]}" 2>/dev/null || true
    fi
    sql -c "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()" >/dev/null
}

in_background() {
    "$@" >>background.log 2>&1 3>&- &
    started+=($!)
}

# held NAME STATEMENT: a script that holds the statement's locks for 20 ms.
held() {
    printf '%s\n' 'BEGIN;' "$2" '\sleep 20 ms' 'END;' >"$1.sql"
}

# traffic CLIENTS PGBENCH_ARGUMENT...
traffic() {
    in_background pgbench -n -T 120 -c "$@"
    eventually "count(*) >= $1 FROM pg_stat_activity WHERE application_name = 'pgbench'"
}

# A session that runs these statements, and then idles.
session() {
    mkfifo "input$((++sessions))"
    in_background psql -X -c "$1" -f "input$sessions"
}

diagnose() {
    PGUSER=$MONITOR "$PGCONTEND" diagnose --json "$@" >out.json
    jq '{summary, observed, fitted, transactions, tps: .server.tps, capacity_tps}' out.json
}

holds() { jq -e "$1" out.json; }

# within PERCENT FIELD VALUE
within() { holds "($2) / $3 | . >= 1 - $1 / 100 and . <= 1 + $1 / 100"; }
