#!/usr/bin/env bash
# bench-diagnose.sh cost | remedies | large
#
# Measures pgcontend diagnose against a throwaway server, with a role that has only pg_monitor.
#   cost      what watching takes from the application in tests/data/saas, run flat out
#   remedies  what it finds in that application, and the rate with each remedy's SQL applied
#   large     a server with 5,000 connections that hold a million locks; it needs 12 GB of memory
# PG_CONFIG or PATH gives the server, and PGCONTEND our program. RUN_SECONDS is the length of a
# watch, and ROUNDS the number of pairs of runs for the cost.
set -euo pipefail
export LC_ALL=C
script=$(readlink -f "$0")
# shellcheck source=scripts/common.sh
source "${script%/*}/common.sh"
pgcontend=$(readlink -f "${PGCONTEND:-$root/build/tools/pgcontend}")
seconds=${RUN_SECONDS:-30}

if [[ ${1:-} != --on-server ]]; then
    [[ $* =~ ^(cost|remedies|large)$ ]] || refuse "give one of cost, remedies and large"
    settings=(-c shared_preload_libraries=pg_stat_statements)
    [[ $1 != large ]] || settings+=(-c max_connections=5100 -c max_locks_per_transaction=512)
    ulimit -n hard
    exec "$root/tests/support/with-postgres.sh" "${settings[@]}" \
        env "PGCONTEND=$pgcontend" "$script" --on-server "$1"
fi

folder=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$folder"' EXIT
cd "$root/tests/data/saas"

sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }

# application SECONDS: prints its rate.
application() {
    pgbench -n -U app -c 8 -j 2 -T "$1" -f show.sql@40 -f list.sql@10 -f feed.sql@20 \
        -f recent.sql@3 -f update.sql@10 -f job.sql@10 -f assignee.sql@7 \
        -D "since='$(date -d yesterday +%F)'" -D "until='$(date -d tomorrow +%F)'" |
        sed -n 's/^tps = \([0-9]*\).*/\1/p'
}

# watch_beside COMMAND...: the analysis is left out, since it needs no server. Sets cpu_ms to the
# CPU time of the watch, in the program and in its backend.
watch_beside() {
    "$pgcontend" diagnose user=mon -T 1h >/dev/null 2>&1 &
    local watcher=$! backend
    "$@"
    backend=$(sql -c "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgcontend'")
    cpu_ms=$(awk '{ ns += $1 } END { printf "%d", ns / 1e6 }' "/proc/$watcher/schedstat" "/proc/$backend/schedstat")
    kill -KILL "$watcher"
    wait "$watcher" 2>/dev/null || true
}

# diagnose OPTION...: watches, and then times the analysis alone.
diagnose() {
    local TIMEFORMAT='the analysis takes %R s, and %U s of CPU time'
    "$pgcontend" diagnose user=mon -T "$seconds" -o "$folder/saved" >/dev/null
    time "$pgcontend" diagnose "$folder/saved" --json "$@" >"$folder/json"
    jq -r '.summary.limit, (.server.cost | tojson)' "$folder/json"
}

cost() {
    application 3 >/dev/null
    for ((round = 0; round < ${ROUNDS:-5}; ++round)); do
        application "$seconds" >"$folder/alone"
        watch_beside application "$seconds" >"$folder/watched"
        echo "$(<"$folder/alone") $(<"$folder/watched") $cpu_ms"
    done | awk -v ms=$((1000 * seconds * $(nproc))) '
        { printf "%d tps alone, %d watched\n", $1, $2; alone += $1; watched += $2; cpu += $3 }
        END { printf "throughput: %+.1f%%; the watch used %.1f%% of the CPUs\n",
                     100 * (watched / alone - 1), 100 * cpu / NR / ms }'
}

remedies() {
    application $((seconds + 2)) >/dev/null &
    sleep 1
    diagnose --machine "intel:vcpus=$(nproc)"
    wait
    jq -r '.overflow[:2][] | "\(.transaction): \(.relation_locks) locks"' "$folder/json"
    jq -c '.remedies[] | select(.statements != [] and (.keys | length) == 1)' "$folder/json" |
        while read -r remedy; do
            before=$(application "$seconds")
            jq -r '.statements[]' <<<"$remedy" | sql >/dev/null
            jq -r --arg real "$before tps, then $(application "$seconds")" \
                '"\(.title): modelled \(.gain)x; measured \($real)"' <<<"$remedy"
            jq -r '.undo[]' <<<"$remedy" | sql >/dev/null
        done
}

# The probe takes a lock in the main table, so it waits whenever a look holds the partitions.
probe() {
    echo 'SELECT pg_advisory_xact_lock(-1);' |
        pgbench -n -R 500 -T "$seconds" -f - -l --log-prefix "$folder/$1" >/dev/null
    cat "$folder/$1".* | awk -v name="$1" '$3 > 50000 { ++slow } $3 > most { most = $3 }
        END { printf "probe, %s: the slowest took %d ms, and %.1f%% over 50 ms\n", name, most / 1000, 100 * slow / NR }'
}

large() {
    sql -c 'CREATE ROLE mon LOGIN IN ROLE pg_monitor'
    printf '%s\n' 'SELECT count(pg_advisory_lock(:first + :client_id, n)) FROM generate_series(1, 200) n;' \
        '\sleep 1800 s' >"$folder/hold.sql"
        # One pgbench may be unable to wait on over 1,024 sockets.
    for first in {0..4500..500}; do
        pgbench -n -c 500 -t 1 -D "first=$first" -f "$folder/hold.sql" >/dev/null &
    done
    until (($(sql -c "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle' AND query <> ''") >= 5000)); do
        ((SECONDS < 300)) || refuse "the clients did not all connect"
        sleep 2
    done
probe alone
    probe watched &
    diagnose --machine db.r6g.16xlarge
    wait $!
    jq -c '.server | {connections, lock_table}' "$folder/json"
}

[[ $2 == large ]] || sql -f schema.sql
"$2"
