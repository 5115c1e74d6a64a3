#!/usr/bin/env bash
# Times PostgreSQL's lock manager and pgcontend's in turns, and prints them side by side.
# shellcheck disable=SC2016 # The $fields in single quotes are Miller's.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

usage="usage: ${0##*/} [--rounds N] [--set KEY=VALUE]...
PostgreSQL 17 or 18 is found through PG_CONFIG or PATH, and pgcontend through PGCONTEND or in
build/tools. The server is a throwaway one; building its benchmark needs gcc, make and its headers."

rounds=3 settings=()
while (($# > 0)); do
    case $1 in
    -h | --help) echo "$usage" && exit ;;
    --rounds=* | --set=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
    --rounds) rounds=${2:-} ;;
    --set) settings+=(--set "${2:-}") ;;
    *) refuse "unknown argument $1"$'\n'"$usage" ;;
    esac
    shift 2 || refuse "$1 needs a value"
done
[[ $rounds =~ ^[1-9][0-9]?$ ]] || refuse "--rounds takes a number from 1 to 99"

pgcontend=${PGCONTEND:-$root/build/tools/pgcontend}
pg_config=${PG_CONFIG:-pg_config}
command -v mlr >/dev/null || refuse "Miller (mlr) is missing: run scripts/quickstart.sh"
command -v "$pgcontend" >/dev/null || refuse "$pgcontend is missing: run scripts/quickstart.sh"
command -v "$pg_config" >/dev/null || refuse "$pg_config is missing: set PG_CONFIG"
version=$("$pg_config" --version)
[[ $version =~ ^PostgreSQL\ (17|18) ]] ||
    refuse "$pg_config is from $version: set PG_CONFIG to that of PostgreSQL 17 or 18"
design=pg${BASH_REMATCH[1]}
bindir=$("$pg_config" --bindir)

# timed SIDE COMMAND...: the command's times, as JSON lines with that side's name.
timed() {
    "${@:2}" | mlr --icsv --ojsonl filter '$operation !=~ "^sizeof_"' 'then' rename "ns,$1"
}

times=
for ((round = 1; round <= rounds; round++)); do
    say "round $round of $rounds"
    # pgcontend first: it refuses a bad setting at once.
    times+=$(timed pgcontend "$pgcontend" bench --set "design=$design" "${settings[@]}")$'\n'
    times+=$(timed postgres "$root/scripts/lockbench/run.sh" "$bindir")$'\n'
done

echo "Measured beside $version: nanoseconds per operation, the best of $rounds round(s)"
mlr --ijsonl --opprint --right stats1 -a min -f postgres,pgcontend -g operation,count 'then' put '
    func nanoseconds(time) { return is_numeric(time) ? fmtnum(time, "%.1f") : "-" }
    both = is_numeric($postgres_min) && is_numeric($pgcontend_min);
    $* = {
        "operation": $operation,
        "count": $count,
        "postgres_ns": nanoseconds($postgres_min),
        "pgcontend_ns": nanoseconds($pgcontend_min),
        "ratio": both ? fmtnum($pgcontend_min / $postgres_min, "%.2f") : "-",
    }' <<<"$times"
