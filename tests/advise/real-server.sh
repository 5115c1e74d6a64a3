#!/usr/bin/env bash
# real-server.sh PGCONTEND: tries the advised sizes of the lock table and the fast path on
# PostgreSQL 18. Each server is new, so the same statements give it the same OIDs.
set -euo pipefail

script=$(readlink -f "$0")
partitions=1000
connections=40
readers=${READERS:-32}
query='SELECT count(*) FROM numbers'

sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }

create_schema() {
    sql <<SQL
CREATE TABLE numbers (n int) PARTITION BY LIST (n);
SELECT format('CREATE TABLE numbers_%s PARTITION OF numbers FOR VALUES IN (%1\$s)', n)
FROM generate_series(1, $partitions) n \gexec
SQL
}

write_workload() {
    sql <<SQL
\echo format 1
SELECT format('partitioned_table numbers oid=%s', 'numbers'::regclass::oid);
SELECT format('table %s oid=%s parent=numbers', inhrelid::regclass, inhrelid)
FROM pg_inherits ORDER BY inhrelid;
SQL
    printf '%s\n' 'transaction count' 'lock numbers' "lock numbers_{1..$partitions}" \
        'compute time=3ms' 'group readers' 'run count'
}

# Reader $1 keeps its locks while it starts the next. Prints the number of the first that fails.
read_from() {
    if (($1 > readers)); then
        echo none
    elif ! sql -o /dev/null -c BEGIN -c "$query" -c "\\! '$script' --read $(($1 + 1))" 2>"$PGHOST/error$1"; then
        grep -q 'out of shared memory' "$PGHOST/error$1" && echo "$1"
    fi
}

# The table's OIDs are all from 16384 up, unlike those that this query itself locks.
count_overflow() {
    sql -c BEGIN -c "$query" -c "SELECT count(*) FROM pg_locks WHERE NOT fastpath
        AND locktype = 'relation' AND relation >= 16384" | tail -n 1
}

case $1 in
--read)
    read_from "$2"
    exit
    ;;
--survey)
    create_schema
    write_workload >"$2"
    echo "$(count_overflow) $(read_from 1)"
    exit
    ;;
esac

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Prints the locks that overflow, and the first reader that fails, at this setting. Parallel
# workers would take the same locks again, and the workload has none.
survey() {
    PG_RELEASE=18 "${script%/*}/../support/with-postgres.sh" -c "max_connections=$connections" \
        -c max_parallel_workers_per_gather=0 -c "max_locks_per_transaction=$1" "$script" --survey "$folder/$1.workload"
    cmp "$folder/64.workload" "$folder/$1.workload" >&2
}

check() {
    echo "$1"
    if ! test "${@:2}"; then
        echo "FAILED: ${*:2}"
        exit 1
    fi
}

survey 64 >"$folder/64"
read -r _ real <"$folder/64"
advice=$("$1" advise --workload "$folder/64.workload" --machine i5-4c -c "$readers" -t 1 \
    --set "max_connections=$connections" --json)
field() { sed -E "s/.*$1([0-9]+).*/\\1/" <<<"$advice"; }
modelled=$(field '"runs_out_at_clients":')
cure=$(field '"runs_out_at_clients":[0-9]+,"max_locks_per_transaction":')
smallest=$(field '"smallest_max_locks_per_transaction":')

check "out of shared memory at reader $real; advise says $modelled" "$real" != none
error=$((100 * (modelled - real)))
check "the two are within 5%" "${error#-}" -le $((5 * real))

survey "$cure" >"$folder/cure"
read -r _ failing <"$folder/cure"
check "at $cure, the first reader to fail: $failing" "$failing" = none

export READERS=0
survey "$smallest" >"$folder/smallest"
read -r overflow _ <"$folder/smallest"
check "at $smallest, $overflow locks overflow" "$overflow" -eq 0
survey $((smallest / 2)) >"$folder/half"
read -r overflow _ <"$folder/half"
check "at $((smallest / 2)), $overflow locks overflow" "$overflow" -gt 0
