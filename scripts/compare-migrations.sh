#!/usr/bin/env bash
# compare-migrations.sh [PATTERN]
#
# Captures the application of tests/data/saas from a throwaway server, runs migrations there
# under pgbench -R, and prints what rehearse models beside what pgbench measures: the longest stall,
# and the time that the queue takes to drain after the migration. A statement that works through a
# table is rehearsed twice, at the assumed rates and with the time that it really took.
# It needs a quiet host, and the status is 1 if a figure is beyond its limit. PG_CONFIG or PATH gives
# the server, and PGCONTEND our program. RATE is the traffic's, and PATTERN picks migrations.
set -euo pipefail
export LC_ALL=C

script=$(readlink -f "$0")
root=${script%/*/*}
pgcontend=$(readlink -f "${PGCONTEND:-$root/build/tools/pgcontend}")
if [[ ${1:-} != --on-server ]]; then
    exec "$root/tests/support/with-postgres.sh" -c shared_preload_libraries=pg_stat_statements \
        -c shared_buffers=512MB -c max_wal_size=8GB env "PGCONTEND=$pgcontend" "$script" --on-server "$@"
fi
pattern=${2:-.}

stall_limit=0.20 drain_limit=0.50 # As shares of the real figure.
noise=0.15                        # Seconds. A shorter stall or drain counts as none.
clients=8
rate=${RATE:-400}
lead=1.5 # Seconds of traffic before the migration.
machine=amd:vcpus=$(nproc),threads_per_core=$(lscpu | awk '/^Thread.s. per core/ { print $NF }')

folder=$(mktemp -d)
trap 'wait; rm -rf "$folder"' EXIT
cd "$folder"
cp "$root"/tests/data/saas/*.sql .
sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }
sql -f schema.sql -c "CREATE TABLE reports (id int);
    INSERT INTO audit (tbl, row_id) SELECT md5(n::text), 1 + n % 30000 FROM generate_series(1, 3000000) n" \
    -c 'VACUUM ANALYZE' -c CHECKPOINT
pg_dump --schema-only >dump.sql
sync --file-system . # Or the kernel's writing would slow the capture.

mix=(-f show.sql@40 -f list.sql@10 -f feed.sql@20 -f recent.sql@3 -f update.sql@10 -f job.sql@10
    -f assignee.sql@7 -D "since='$(date -d yesterday +%F)'" -D "until='$(date -d tomorrow +%F)'")
pgbench -n -t 1000 "${mix[@]}" >pgbench.out
"$pgcontend" capture "${mix[@]}" --allow-writes -o saas.workload >capture.out
oldest=events_$(date -d '195 days ago' +%Y%m%d)

# Writes real.json. The queue has drained when a transaction next begins on time.
real() {
    local reader=$1 retries=$2 seconds=$3 verdict=gave_up attempt
    rm -f log.*
    pgbench -n -c "$clients" -R "$rate" -T "$seconds" --log --log-prefix=log "${mix[@]}" >pgbench.out 2>&1 &
    sleep "$lead"
    if [[ $reader ]]; then
        sql -c "SELECT count(*), pg_sleep(${reader#*=}) FROM (SELECT FROM ${reader%=*} LIMIT 1) AS one" >/dev/null &
        sleep 0.05
    fi
    local began=$EPOCHREALTIME
    for ((attempt = 0; attempt <= retries; ++attempt)); do
        ((attempt == 0)) || sleep 1
        if sql -c '\timing on' -f migration.sql >timing.out 2>&1; then verdict=got_through && break; fi
    done
    local ended=$EPOCHREALTIME
    wait
    awk '{ printf "%.6f %f %f\n", $5 + ($6 - $3 + $7) / 1e6, $3 / 1e6, $7 / 1e6 }' log.* | sort -n |
        awk -v began="$began" -v ended="$ended" -v verdict="$verdict" \
            -v time="$(awk '/^Time:/ { print $2 / 1000; exit }' timing.out)" '
            $1 + $2 > began && !drained && $2 > stall { stall = $2 }
            $1 > ended && $3 < 0.005 && !drained { drained = $1 }
            END { printf "{\"stall\": %f, \"drain\": %f, \"time\": %f, \"verdict\": \"%s\"}\n",
                         stall, (drained ? drained : $1) - ended, time, verdict }' >real.json
}

rehearse() {
    "$pgcontend" rehearse saas.workload.conf -c "$clients" -R "$rate" --machine "$machine" \
        --schema dump.sql --migration migration.sql --json "$@"
}

misses=0
# compare NAME SECONDS MIGRATION UNDO [TABLE=SECONDS [RETRIES]]
compare() {
    [[ $1 =~ $pattern ]] || return 0
    local reader=${5:-} retries=${6:-0} row
    echo "$3" >migration.sql
    real "$reader" "$retries" "$2"
    sql -c "$4" -c VACUUM
    local options=(--retries "$retries" ${reader:+--reader "$reader"})
    rehearse "${options[@]}" >assumed.json
    if jq -e '.statements[0] | .work != "none" and (.sql | test("CONCURRENTLY") | not)' assumed.json >/dev/null; then
        rehearse "${options[@]}" --time-of "1=$(jq .time real.json)s" >timed.json
    else
        cp assumed.json timed.json
    fi
    IFS=$'\t' read -ra row < <(jq -rs --arg name "$1" --argjson limits "[$stall_limit, $drain_limit, $noise]" '
        def misses($real; $limit): (. - $real | fabs) > $limit * $real and ([., $real] | max) > $limits[2];
        . as [$real, $assumed, $timed] | $timed.queued.longest_s as $stall
        | ([$timed.queued.last_end_s - $timed.migration.ended_s, 0] | max) as $drain
        | [$name, $real.verdict, $real.stall, $stall, $assumed.queued.longest_s, $real.drain, $drain,
           if $real.verdict != $timed.migration.verdict then "VERDICT"
           elif $stall | misses($real.stall; $limits[0]) then "STALL"
           elif $drain | misses($real.drain; $limits[1]) then "DRAIN"
           else "ok" end] | @tsv' real.json assumed.json timed.json)
    printf '%-30s %-12s %10.2f %9.2f %13.2f %10.2f %9.2f  %s\n' "${row[@]}"
    [[ ${row[-1]} == ok ]] || ((++misses))
}

sql -c "SELECT 'PostgreSQL ' || current_setting('server_version') || ', $clients clients at $rate tps; seconds'"
printf '%-30s %-12s %10s %9s %13s %10s %9s\n' migration real real_stall modelled assumed_rates real_drain modelled
compare 'index build' 8 'CREATE INDEX by_row ON audit (row_id, at);' 'DROP INDEX by_row'
compare 'index, held' 8 'BEGIN; CREATE INDEX by_name ON users (name); SELECT pg_sleep(3); COMMIT;' \
    'DROP INDEX by_name'
compare 'backfill' 8 'UPDATE issues SET weight = id % 7, priority = 1;' 'REINDEX TABLE issues'
compare 'backfill, held' 8 'BEGIN; UPDATE usage SET n = 0; SELECT pg_sleep(3); COMMIT;' ''
compare 'foreign key' 5 'ALTER TABLE audit ADD CONSTRAINT of_issue FOREIGN KEY (row_id) REFERENCES issues;' \
    'ALTER TABLE audit DROP CONSTRAINT of_issue'
compare 'rewrite' 6 'ALTER TABLE issues ALTER number TYPE bigint;' ''
compare 'detach behind a reader' 8 "ALTER TABLE events DETACH PARTITION $oldest;" \
    "ALTER TABLE events ATTACH PARTITION $oldest DEFAULT; DROP TABLE $oldest" events=3
compare 'column behind a reader' 8 'ALTER TABLE users ADD nick text;' 'ALTER TABLE users DROP nick' users=3
compare 'timeout and retries' 7 "SET lock_timeout = '1s'; ALTER TABLE users ADD nick text;" \
    'ALTER TABLE users DROP nick' users=3.6 3
compare 'concurrently behind a query' 6 'CREATE INDEX CONCURRENTLY by_name ON users (name);' \
    'DROP INDEX by_name' reports=3
compare 'the same, with a timeout' 5 "SET lock_timeout = '1s'; CREATE INDEX CONCURRENTLY by_name ON users (name);" \
    'DROP INDEX by_name' reports=3
((misses == 0))
