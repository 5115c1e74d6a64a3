#!/usr/bin/env bash
# compare-writes.sh [replays | remedies | flushes]...
#
# Captures the scripts of tests/capture/writes from a throwaway server, and prints beside what
# pgbench then measures on that server:
#   replays    the native replay's rate, top wait and share of deadlocks, at 1 to 32 clients
#   remedies   the gain that advise models for a remedy, and that of the script with it applied
#   flushes    commits per flush, with commit_delay standing in for a slow disk
# The scripts sleep, so the host's cores do not matter. The status is 1 if a figure is beyond its
# limit. PG_CONFIG or PATH gives the server, and PGCONTEND our program. RUN_SECONDS is the length of
# a run, CLIENTS a list of their numbers, and ONLY a pattern for the scripts or remedies to try.
set -euo pipefail
export LC_ALL=C

script=$(readlink -f "$0")
root=${script%/*/*}
pgcontend=$(readlink -f "${PGCONTEND:-$root/build/tools/pgcontend}")
if [[ ${1:-} != --on-server ]]; then
    # With the usual second, a run would see too few deadlocks to count.
    exec "$root/tests/support/with-postgres.sh" -c deadlock_timeout=50ms -c track_wal_io_timing=on \
        env "PGCONTEND=$pgcontend" "$script" --on-server "$@"
fi
shift

rate_limit=0.20 gain_limit=0.25 flush_limit=0.25 # As shares of the real figure.
deadlock_limit=0.10                              # As a share of all transactions.
least_wait=0.05                                  # Of the sessions' time, to count as a wait.
tie=0.10                                         # Two waits this near in share are both on top.

mixes=(hot-row child-insert 'child-insert@9 parent-for-update@1' 'child-insert@9 parent-no-key@1'
    row-deadlock transfer sorted-transfer zipf own-row range upsert trigger function queue
    queue-skip-locked 'zipf@9 hot-row@1')
read -ra clients <<<"${CLIENTS:-1 4 16 32}"
seconds=${RUN_SECONDS:-20}
parts=("$@")
((${#parts[@]} > 0)) || parts=(replays remedies flushes)
if [[ ! "${parts[*]} " =~ ^((replays|remedies|flushes)\ )+$ ]]; then
    echo "usage: ${0##*/} [replays | remedies | flushes]..." >&2
    exit 2
fi
warmup=0.5

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
cp "$root"/tests/capture/writes/*.sql .
sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }
sql -f schema.sql

# Sets `files` to the options that give a mix, such as "zipf@9 hot-row@1", to either program.
choose() {
    local each
    files=()
    for each in $1; do files+=(-f "${each%@*}.sql${each#"${each%@*}"}"); done
    files+=("${@:2}")
}

capture() {
    rm -f out out.conf
    "$pgcontend" capture "${files[@]}" --allow-writes --samples 4 -o out >report
}

# real CLIENTS: writes real.json, in the shape of a replay's. Only transactions that end between the
# warm-up and the deadline count, since pgbench goes on until the last client has had its turn.
real() {
    sql -c 'UPDATE job SET done = false WHERE done' -c VACUUM
    rm -f log.*
    pgbench -n -c "$1" -T "$((seconds + 1))" --log --log-prefix=log "${files[@]}" >pgbench.out 2>&1 &
    local pgbench=$!
    sql <<SQL >waits.json
CREATE TEMP TABLE seen (wait text);
DO \$\$ DECLARE stop timestamptz := clock_timestamp() + '$seconds s'; BEGIN
    PERFORM pg_sleep($warmup);
    WHILE clock_timestamp() < stop LOOP
        INSERT INTO seen SELECT wait_event FROM pg_stat_activity WHERE application_name = 'pgbench';
        PERFORM pg_stat_clear_snapshot(), pg_sleep(0.1 * random());
    END LOOP;
END \$\$;
SELECT coalesce(json_object_agg(wait, json_build_object('share', n / all_seen)), '{}')
FROM (SELECT wait, count(*)::float8 AS n, sum(count(*)) OVER () AS all_seen FROM seen GROUP BY 1) waits
WHERE wait IS NOT NULL;
SQL
    wait "$pgbench" || { cat pgbench.out >&2 && exit 1; }
    awk -v warmup="$warmup" -v seconds="$seconds" -v waits="$(<waits.json)" '
        { time = $5 + $6 / 1e6 }
        NR == 1 { start = time + warmup }
        time >= start && time < start + seconds { if ($3 == "failed") failed++; else done++ }
        END { printf "{\"tps\": %f, \"deadlocks\": %f, \"waits\": %s}\n", done / seconds,
                     failed / (done + failed + 1e-9), waits }' log.* >real.json
}

# beside CLIENTS: the same, while the capture is replayed into replay.json.
beside() {
    "$pgcontend" run out.conf -c "$1" -T "$seconds" --set "warmup=${warmup}s" --json >replay.json &
    local replay=$!
    real "$1"
    wait "$replay"
}

misses=0
# show FORMAT: prints the tab-separated row on the standard input, whose last field is the verdict.
show() {
    local row
    IFS=$'\t' read -ra row
    # shellcheck disable=SC2059 # The format is the caller's.
    printf "$1  %s\n" "${row[@]}"
    [[ ${row[-1]} == ok ]] || ((++misses))
}

replays() {
    echo 'Measured: pgbench on the server, and the native replay'
    printf '%-35s %7s %8s %8s %6s  %-14s %-14s %9s %7s\n' scripts clients real_tps replay ratio \
        real_wait replay deadlocks replay
    local mix count
    for mix in "${mixes[@]}"; do
        [[ $mix =~ ${ONLY:-.} ]] || continue
        choose "$mix"
        capture
        for count in "${clients[@]}"; do
            beside "$count"
            show '%-35s %7d %8.1f %8.1f %6.2f  %-14s %-14s %9.3f %7.3f' < <(
                jq -rs --arg mix "$mix" --argjson clients "$count" --argjson limits \
                    "[$rate_limit, $deadlock_limit, $least_wait, $tie]" '
                    def shares: .waits | del(.ClientRead, .PgSleep) | map_values(.share) | .none = $limits[2];
                    def top: to_entries | max_by(.value).key;
                    . as [$real, $replay] | ($real | shares) as $waits | ($replay | shares | top) as $top
                    | ($replay.tps / $real.tps) as $ratio
                    | ($replay | .errors.deadlock / (.errors.deadlock + .transactions)) as $deadlocks
                    | [$mix, $clients, $real.tps, $replay.tps, $ratio, ($waits | top), $top, $real.deadlocks, $deadlocks,
                       if ($ratio - 1 | fabs) > $limits[0] then "RATE"
                       elif ($deadlocks - $real.deadlocks | fabs) > $limits[1] then "DEADLOCKS"
                       elif ($waits[$top] // 0) < $waits[$waits | top] - $limits[3] then "WAIT"
                       else "ok" end] | @tsv' real.json replay.json)
        done
    done
}

# remedy KEY BEFORE AFTER CLIENTS: the two mixes differ by what the remedy says to do.
remedy() {
    [[ $1 =~ ${ONLY:-.} ]] || return 0
    choose "$2"
    capture
    "$pgcontend" advise out.conf --machine xeon-16c -c "$4" --json >advice.json 2>progress
    real "$4"
    mv real.json before.json
    choose "$3"
    real "$4"
    show '%-15s %7d %8.1f %8.1f %9.2f %8.2f %6.2f' < <(
        jq -rs --arg key "$1" --argjson clients "$4" --argjson limit "$gain_limit" '
            . as [$advice, $before, $after] | ($after.tps / $before.tps) as $real
            | (first($advice.remedies[] | select(.keys == [$key]).gain) // 0) as $advised
            | [$key, $clients, $before.tps, $after.tps, $real, $advised, $advised / $real,
               if ($advised / $real - 1 | fabs) > $limit then "GAIN" else "ok" end] | @tsv
            ' advice.json before.json real.json)
}

remedies() {
    echo 'Measured: pgbench before and after each remedy. Modelled: the gain that advise gives for it'
    printf '%-15s %7s %8s %8s %9s %8s %6s\n' remedy clients before after real_gain advised ratio
    remedy shorter_hold hot-row hot-short 16
    remedy spread_counter hot-row spread-row 16
    remedy hot_row_last hot-first hot-last 16
    remedy skip_locked queue queue-skip-locked 16
    remedy no_key_update 'child-insert@9 parent-for-update@1' 'child-insert@9 parent-no-key@1' 16
    remedy lock_order transfer sorted-transfer 32
}

flushes() {
    echo 'Measured: commits per flush with a commit_delay of 10 ms, on the server and in the native replay'
    printf '%7s %8s %8s %6s\n' clients real replay ratio
    sql -c 'ALTER SYSTEM SET fsync = on' -c 'ALTER SYSTEM SET commit_delay = 10000' \
        -c 'ALTER SYSTEM SET commit_siblings = 0' -c 'SELECT pg_reload_conf()' >/dev/null
        local count before statistics=wal flushed='SELECT wal_sync FROM pg_stat_wal'
    if (($(sql -c 'SHOW server_version_num') >= 180000)); then
        statistics=io
        flushed="SELECT sum(fsyncs) FROM pg_stat_io WHERE object = 'wal' AND context = 'normal'"
    fi
choose commit
    # The capture reads the time of a flush from the server, which needs some to have timed. The
    # first is left out, since it syncs all that was written while fsync was off.
    pgbench -n -t 1 "${files[@]}" >pgbench.out
    sql -c 'SELECT pg_sleep(0.2)' -c "SELECT pg_stat_reset_shared('$statistics')" >/dev/null
    pgbench -n -t 50 "${files[@]}" >pgbench.out
    capture
    for count in "${clients[@]}"; do
        before=$(sql -c "$flushed")
        beside "$count"
        sleep 0.2 # For the backends to report as they leave.
        show '%7d %8.2f %8.2f %6.2f' < <(
            jq -r --argjson clients "$count" --argjson limit "$flush_limit" \
                --argjson commits "$(cat log.* | wc -l)" --argjson flushes "$(($(sql -c "$flushed") - before))" '
                ($commits / $flushes) as $real | (.xact.commits_per_flush / $real) as $ratio
                | [$clients, $real, .xact.commits_per_flush, $ratio,
                   if ($ratio - 1 | fabs) > $limit then "FLUSHES" else "ok" end] | @tsv' replay.json)
    done
    sql -c 'ALTER SYSTEM RESET ALL' -c 'SELECT pg_reload_conf()' >/dev/null
}

sql -c "SELECT 'PostgreSQL ' || current_setting('server_version') || ', runs of $seconds s'"
for part in "${parts[@]}"; do
    echo
    "$part"
done
((misses == 0))
