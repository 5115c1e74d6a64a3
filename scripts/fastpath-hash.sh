#!/usr/bin/env bash
# Prints the figures of docs/fastpath-hash.md, in a few minutes: for several schemas on a throwaway
# PostgreSQL 18, the locks that overflow its fast path, the same under each other hash, and the
# modelled gains. PG_CONFIG or PATH gives the server, and PGCONTEND our program.
set -euo pipefail
script=$(readlink -f "$0")
# shellcheck source=scripts/common.sh
source "${script%/*}/common.sh"

export PGCONTEND=${PGCONTEND:-$root/build/tools/pgcontend}
[[ ${1:-} == --on-server ]] || exec "$root/tests/support/with-postgres.sh" "$script" --on-server

sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }
[[ $(sql -c 'SHOW server_version_num') == 18* ]] || refuse "set PG_CONFIG to that of PostgreSQL 18"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# each COUNT TEXT: the text for each of 1 to COUNT, with the number in place of @.
each() {
    local number
    for ((number = 1; number <= $1; number++)); do echo "${2//@/$number}"; done
}

overflows() {
    "$PGCONTEND" run query.workload.conf -t 1 "$@" --json |
        jq '.per_transaction | .relation_locks - .fastpath_locks'
}

# gain SETTING: the ratio to PostgreSQL 18 and its interval, over placements and uncertain parameters.
gain() {
    rm -f sweep.csv
    "$root/scripts/sweep.sh" query.workload.conf --machine epyc-96c -c 96 -r "${REPEATS:-10}" \
        --set placements=1 --vary "$1" 2>/dev/null |
        awk 'END { split($6, ends, /\.\./); printf "%.2f (%.2f to %.2f)", $5, ends[1], ends[2] }'
}

# study NAME SCHEMA QUERY [PROTOCOL]. PostgreSQL's count is from a plan that is made, so a prepared
# query must scan every index.
study() {
    sql <<<"SET client_min_messages = warning; DROP SCHEMA public CASCADE; CREATE SCHEMA public; $2 ANALYZE;"
    echo "$3" >query.sql
    local real
    real=$(sql -c "$3" -c BEGIN -c "$3" -c "SELECT count(*) || ' | ' || count(*) FILTER (WHERE NOT fastpath)
        FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384" | tail -n 1)
    rm -f query.workload*
    "$PGCONTEND" capture -f query.sql -M "${4:-simple}" -o query.workload >/dev/null
        local row=("$1" "$real")
    row+=("$(overflows)")
    row+=("$(overflows --set fastpath_hash=fibonacci)")
    row+=("$(overflows --set fastpath=two_choice)")
    row+=("$(gain fastpath_hash=pg18,fibonacci)")
    row+=("$(gain fastpath=grouped,two_choice)")
    printf '| %s ' "${row[@]}"
    echo '|'
}

echo '| Schema | Locks | PostgreSQL 18 | Our pg18 | fibonacci | two_choice | Gain of fibonacci | Gain of two_choice |'
star=("CREATE TABLE fact (id serial PRIMARY KEY $(each 20 ', d@ int DEFAULT 1'));
       $(each 20 'CREATE TABLE dim@ (id serial PRIMARY KEY, value int);')
       INSERT INTO fact SELECT generate_series(1, 10000);
       $(each 20 'INSERT INTO dim@ SELECT generate_series(1, 10000);')"
    "SELECT fact.* FROM fact $(each 20 'JOIN dim@ ON d@ = dim@.id') WHERE fact.id = 1;")
study 'Star: 20 tables with serial keys, planned' "${star[@]}"
study 'The same, prepared' "${star[@]}" prepared
study '24 partitions, each created with its index' \
    "CREATE TABLE events (day int, account int) PARTITION BY LIST (day); CREATE INDEX ON events (account);
     $(each 24 'CREATE TABLE events_@ PARTITION OF events FOR VALUES IN (@);')" \
    'SELECT * FROM events WHERE account = 1;'
study '16 partitions with text and two indexes' \
    "CREATE TABLE posts (day int, author int, topic int, body text) PARTITION BY LIST (day);
     CREATE INDEX ON posts (author); CREATE INDEX ON posts (topic);
     $(each 16 'CREATE TABLE posts_@ PARTITION OF posts FOR VALUES IN (@);')" \
    'SELECT * FROM posts WHERE author = 1;'
study '12 application tables with three indexes' \
    "$(each 12 'CREATE TABLE app@ (id bigserial PRIMARY KEY, name text UNIQUE, owner bigint);
                CREATE INDEX ON app@ (owner);')" \
    "SELECT 0 $(each 12 'UNION ALL SELECT id FROM app@ WHERE id = 1');"
study '61 partitions with no index' \
    "CREATE TABLE log (day int) PARTITION BY LIST (day);
     $(each 61 'CREATE TABLE log_@ PARTITION OF log FOR VALUES IN (@);')" \
    'SELECT count(*) FROM log;'
study 'One table with 62 indexes' \
    "CREATE TABLE wide (id int $(each 62 ', c@ int')); $(each 62 'CREATE INDEX ON wide (c@);')" \
    'SELECT * FROM wide WHERE c1 = 1;'
study '48 tables that are 89 OIDs apart' \
    "$(each 48 "CREATE TABLE rules@ (id int $(each 86 'CHECK (id <> @)'));")" \
    "SELECT 0 $(each 48 'UNION ALL SELECT id FROM rules@');"

echo
echo 'workload_file = query.workload' >query.workload.conf
echo '| Design | Share that overflows | Mean overflow | Worst | Distances that overflow, up to 32 |'
for design in fastpath_hash=pg18 fastpath_hash=fibonacci fastpath=two_choice; do
    for distance in {1..128}; do
        for first in {16384..16391}; do
            printf '%s\n' 'format 2' "table t_{1..48} stride=$distance oid=$first" 'transaction all' \
                'lock t_{1..48}' 'group one clients=1' 'run all' >query.workload
            printf '%d ' "$distance"
            overflows --set warmup=0 --set shared_buffers=1MB --set "$design"
        done
    done | awk -v design="$design" '
        $2 > 0 { count++; sum += $2; if ($2 > worst) worst = $2 }
        $2 > 0 && $1 <= 32 && !seen[$1]++ { near = near " " $1 }
        END { printf "| %s | %.1f%% | %.1f | %d |%s |\n", design, 100 * count / NR, sum / NR, worst, near }'
done
