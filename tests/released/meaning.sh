#!/usr/bin/env bash
# meaning.sh FILE: prints, as one JSON object, what $PGCONTEND takes a file of files/ to mean.
# The figures under `about` are modelled or sampled, and so are not exact.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/files"
pgcontend() { "$PGCONTEND" "$@"; }
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

assignments() {
    jq -Rn '[inputs | capture("(?<key>\\w+) = (?<value>.*)")] | from_entries'
}

# The model shows the steps' times, and a native run's many transactions show the mix's weights.
workload() {
    local as_in_0_1=xeon-16c:shared_clock_slowdown=0.05,all_core_slowdown=0.33,all_core_exponent=0.8
    pgcontend run "$@" --machine "$as_in_0_1" -c 4 -R 0 --json | jq '{about: {tps}}'
    pgcontend run "$@" -c 4 -R 0 -t 2000 --set warmup=0 --json | jq '{
        groups: [.groups[] | "\(.name): \(.clients)"],
        about: (.per_transaction | {relation_locks, fastpath_locks, buffer_accesses})}'
}

# Advice can try another kind of plan only if it knows which transaction stands for which.
plans() {
    pgcontend advise "$1" --machine xeon-16c -c 32 --json | jq '[
        (.remedies, .will_not_help)[] | select(.keys | IN(["generic_plans"], ["custom_plans"]))
        | {(.keys[0] + " help"): (.gain >= 1.1)}] | add'
}

# Whether a lock is waited for at all can be a matter of chance.
migration() {
    pgcontend rehearse "$@" --json | jq '{
        verdict: .migration.verdict,
        events: [.events[] | select(.event != "waits") | [.who, .event, .mode, .target | values] | join(" ")],
        about: {ended_s: .migration.ended_s, longest_stall_s: .queued.longest_s}}'
}

# The rows of the page's tables, the wait events in its charts, and its commands.
page() {
    pgcontend report "$1" -o "$scratch/page.html"
    sed -E ':join; /\\$/ { N; s/\\\n *//; b join }' "$scratch/page.html" |
        sed -nE 's/.*(pgcontend .* --json).*/\1/p; /^<tr><td|>\w+:\w+</ { s/(\s*<[^>]*>)+/|/g; p }' |
        jq -Rn '[{(inputs): true}] | add'
}

case $1 in
*.conf) pgcontend settings "$1" | assignments ;;
*.machine) pgcontend machines "$1" | assignments ;;
shop.workload) workload --workload "$1" ;;
prepared.workload) workload "$1.conf" && plans "$1.conf" ;;
*.workload) workload "$1.conf" ;;
add-column.migration) migration -c 100 -R 2000 --migration "$1" ;;
*.migration) migration --workload shop.workload --migration "$1" ;;
pg_locks.csv) pgcontend capture --locks-csv "$1" -o "$scratch/new" >&2 && workload "$scratch/new.conf" ;;
measured.csv) pgcontend validate "$1" --json | jq '{points: [.points[] | {settings, clients, real_tps}]}' ;;
*) page "$1" ;;
esac | jq -s 'reduce .[] as $part ({}; . * $part)'
