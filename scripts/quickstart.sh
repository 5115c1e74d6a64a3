#!/usr/bin/env bash
# Installs what is missing and builds the programs into build/tools. Then it shows a native run, a
# collapse on 96 modelled cores, and its fix.
# With arguments it makes only the native run, with those options, as in: quickstart.sh -c 1,4 -T 1
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

build_programs
pgcontend=$root/build/tools/pgcontend
(($# == 0)) || exec "$pgcontend" run "$root/conf/join.conf" "$@"

# show HEADING ARGUMENT...
show() {
    printf '\n== %s\n$ pgcontend %s\n' "$1" "${*:2}"
    (cd "$root" && "$pgcontend" "${@:2}")
}

show "1. On this machine: real processes take 203 locks a transaction in shared memory" \
    run conf/join.conf -T 3

# The rate of one client is that which Tomas Vondra measured on such a server.
star=(run conf/star.conf --set dimensions=10 --set single_client_tps=21610
    --machine epyc-96c -c '1,8,32,96,224' --brief)
show "2. On 96 modelled cores: a star join's 22 locks overflow PostgreSQL 17's 16 fast-path slots" \
    "${star[@]}" --set design=pg17
show "3. The fix: PostgreSQL 18 has slots for them all" \
    "${star[@]}" --set design=pg18

cat <<NEXT

Next: export PATH=${root@Q}/build/tools:\$PATH
  pgcontend help advise    finds the fix for your own workload
  scripts/reproduce.sh     compares such curves with real PostgreSQL's
NEXT
