#!/usr/bin/env bash
# bench-capture.sh [SECONDS [ROUNDS]]
#
# Compares a one-client replay of each capture with pgbench on the same throwaway server, then times
# the capture of 5,000 partitions. PG_CONFIG or PATH gives the server, and PGCONTEND our program.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "$0")")")
pgcontend=$(readlink -f "${PGCONTEND:-$root/build/tools/pgcontend}")
if [[ ${1:-} != --on-server ]]; then
    exec "$root/tests/support/with-postgres.sh" -c max_connections=400 \
        env "PGCONTEND=$pgcontend" "$(readlink -f "$0")" --on-server "$@"
fi
seconds=${2:-3}
rounds=${3:-3}

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# table NAME PARTITIONS ROWS
table() {
    psql -Xq -v ON_ERROR_STOP=1 <<SQL
CREATE TABLE $1 (id int PRIMARY KEY, a int) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE $1_%s PARTITION OF $1 FOR VALUES FROM (%s) TO (%s)',
              n, n * $3 / $2, (n + 1) * $3 / $2) FROM generate_series(0, $2 - 1) n \gexec
INSERT INTO $1 SELECT n, n FROM generate_series(0, $3 - 1) n;
VACUUM ANALYZE $1;
SQL
}

table orders 100 100000
printf '%s\n' '\set id random(0, 99999)' 'SELECT * FROM orders WHERE id = :id' >lookup.sql
psql -Xq -c 'CREATE INDEX ON orders (a)' -c 'ANALYZE orders'
printf '%s\n' '\set a random(0, 99999)' 'SELECT * FROM orders WHERE a = :a' >unpruned.sql

echo "Measured on $(psql -XAtc 'SHOW server_version'); the round with the median ratio, of $rounds"
printf '%-10s %-9s %11s %11s %6s\n' script protocol pgbench_tps replay_tps ratio
for script in lookup unpruned; do
    for mode in simple prepared; do
        for ((round = 0; round < rounds; round++)); do
            real=$(pgbench -n -T "$seconds" -M "$mode" -f "$script.sql" | awk '/^tps/ { print $3 }')
            "$pgcontend" capture -f "$script.sql" -M "$mode" --round-trips --samples 500 -o out >/dev/null
            "$pgcontend" run out.conf -c 1 -T "$seconds" --json |
                jq -r --argjson real "$real" '"\(.tps / $real) \($real) \(.tps)"'
        done | sort -g | sed -n "$(((rounds + 1) / 2))p" | while read -r ratio real replay; do
            LC_ALL=C printf '%-10s %-9s %11.0f %11.0f %6.2f\n' "$script" "$mode" "$real" "$replay" "$ratio"
        done
    done
done

table many 5000 50000
printf '%s\n' '\set id random(0, 49999)' 'SELECT * FROM many WHERE id = :id' >many.sql
for mode in simple prepared; do
    TIMEFORMAT="capturing 5,000 partitions, $mode: %1R s"
    time "$pgcontend" capture -f many.sql -M "$mode" -o out | grep many
done
