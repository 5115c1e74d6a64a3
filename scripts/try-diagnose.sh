#!/usr/bin/env bash
# try-diagnose.sh [OPTION...]
#
# Starts a throwaway PostgreSQL server, runs a shop on it whose checkouts all update one row, and
# diagnoses it. Then it measures what one of the remedies really gives. The options go to
# pgcontend diagnose, as in: try-diagnose.sh -o shop/
# PG_CONFIG or PATH gives the server; where there is none, Debian's postgresql is installed.
# PGCONTEND gives our program, which is otherwise built.
set -euo pipefail
script=$(readlink -f "$0")
# shellcheck source=scripts/common.sh
source "${script%/*}/common.sh"

if [[ ${1:-} != --on-server ]]; then
    [[ -n ${PGCONTEND:-} ]] || build_programs
    if [[ -z ${PG_CONFIG:-} && ! -x $(pg_config --bindir 2>/dev/null)/initdb ]]; then
        install_packages postgresql libpq-dev
    fi
    exec "$root/tests/support/with-postgres.sh" -c shared_preload_libraries=pg_stat_statements \
        env "PGCONTEND=${PGCONTEND:-$root/build/tools/pgcontend}" "$script" --on-server "$@"
fi
shift

createdb shop
export PGDATABASE=shop
psql -Xq -v ON_ERROR_STOP=1 <<'EOF'
CREATE EXTENSION pg_stat_statements;
CREATE ROLE monitor LOGIN IN ROLE pg_monitor;
CREATE TABLE revenue (id int PRIMARY KEY, cents bigint NOT NULL DEFAULT 0);
CREATE TABLE orders (id bigserial PRIMARY KEY, cents int);
INSERT INTO revenue VALUES (1);
EOF

count='UPDATE revenue SET cents = cents + 999 WHERE id = 1;'
pay='\sleep 10 ms' # It stands for a call to a payment service.
order='INSERT INTO orders (cents) VALUES (999);'

# checkouts SECONDS LINE...
checkouts() {
    exec pgbench -n -c 16 -T "$1" -f - < <(printf '%s\n' 'BEGIN;' "${@:2}" 'COMMIT;')
}

checkouts 3600 "$count" "$pay" "$order" >/dev/null 2>&1 &
traffic=$!
trap 'kill "$traffic" 2>/dev/null' EXIT
sleep 1

[[ " $*" == *' -T'* || " $*" == *' --time'* ]] || set -- -T 10 "$@"
say "running: pgcontend diagnose \"dbname=shop user=monitor\" $*"
"$PGCONTEND" diagnose "dbname=shop user=monitor" "$@"
kill "$traffic"
trap - EXIT

tps=$(checkouts 2 "$pay" "$order" "$count" | sed -n 's/^tps = \([0-9]*\).*/\1/p')
say "with revenue updated last, pgbench measures $tps tps"
