#!/usr/bin/env bats
# Settings files and DROP TABLE against the real server that with-postgres.sh has started.

bats_require_minimum_version 1.5.0

shared_keys=(max_connections max_locks_per_transaction max_prepared_transactions
    max_worker_processes max_wal_senders autovacuum_max_workers max_files_per_process
    shared_buffers deadlock_timeout lock_timeout plan_cache_mode huge_pages)

setup() {
    data=$PGHOST/data
    # Beside the socket, since the server's owner must be able to read it.
    etc=$(mktemp -d "$PGHOST/etc.XXXXXX")
    chmod 755 "$etc"
    cd "$etc" || return
    echo "data_directory = '$data'" >postgresql.conf
}

sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }

# What the server reads from ./postgresql.conf, as a bare number in the key's unit or as a word.
servers_value() {
    local as_owner=()
    if ((EUID == 0)); then as_owner=(runuser -u nobody --); fi
    "${as_owner[@]}" env LC_ALL=C postgres -C "$1" -D "$etc"
}

# That pgcontend reads these keys from ./postgresql.conf as the server does.
agrees_on() {
    local key values=()
    for key in "$@"; do values+=(--set "$key=$(servers_value "$key")"); done
    "$PGCONTEND" settings postgresql.conf >ours
    "$PGCONTEND" settings postgresql.conf "${values[@]}" >theirs
    diff ours theirs
}

@test "the file that initdb wrote runs as its release, with one warning" {
    run -0 --separate-stderr "$PGCONTEND" run "$data/postgresql.conf" --machine i5-4c -t 5 --json
    [ "$(jq -r .settings.design <<<"$output")" = "pg$(<"$data/PG_VERSION")" ]
    [[ $(jq -r .given_settings <<<"$output") != *fsync* ]]
    # shellcheck disable=SC2154 # Set by run.
    [ "$(grep -c 'warning: not simulated.*fsync' <<<"$stderr")" = 1 ]
}

@test "the sample file loads with every line in force" {
    # The server itself refuses the sample's lc_messages.
    sed -E -e 's/^#([a-z_]+ *= )/\1/I' -e '/^(include|data_directory|lc_messages)/d' \
        "$("$PG_CONFIG" --sharedir)/postgresql.conf.sample" >>postgresql.conf
    [ "$(grep -c '^[a-z]' postgresql.conf)" -gt 300 ]
    agrees_on "${shared_keys[@]}"
}

@test "every parameter that the server knows is accepted" {
    sql -c "SELECT format('%s = ''%s''', name, replace(setting, '''', '''''')) FROM pg_settings" >all.conf
    [ "$(wc -l <all.conf)" -gt 300 ]
    "$PGCONTEND" settings all.conf
}

@test "numbers and units mean what they do to the server" {
    local line
    for line in max_connections={010,0x1E,100.5,101.5,010.5,+20,' 30 ',1e2,20.000} \
        shared_buffers={0.1GB,132kB,140kB,1000.5,0200MB,0x20MB,'1.0001 MB',1000000B} \
        lock_timeout={400us,1500us,2500us,0.5,1.5,0.0001min,1.51h,0.01d,010s} \
        deadlock_timeout=1.0005s huge_pages={TRUE,no,0} plan_cache_mode=FORCE_GENERIC_PLAN; do
        echo "${line/=/ = \'}'" | tee -a postgresql.conf
        agrees_on "${line%%=*}"
    done
}

@test "includes and ALTER SYSTEM take effect in the server's order, in Debian's layout" {
    mkdir -p conf.d/folder.conf more
    printf '%s\n' 'max_connections = 11' "include_dir = 'conf.d'" "include_if_exists 'none.conf'" \
        'max_wal_senders = 12' 'pg_stat_statements.max = 100' >>postgresql.conf
    printf '%s\n' 'max_connections = 21' 'max_wal_senders = 22' >conf.d/a.conf
    printf '%s\n' 'max_connections = 31' 'max_worker_processes = 32' >conf.d/B.conf
    printf '%s\n' 'max_worker_processes = 42' "include '../more/x'" >conf.d/10.conf
    printf '%s\n' 'max_prepared_transactions = 51' 'max_locks_per_transaction = 52' >more/x
    echo 'lock_timeout = 5' | tee conf.d/.hidden.conf conf.d/a.conf.bak >conf.d/.conf
    sql -c 'ALTER SYSTEM SET max_locks_per_transaction = 61'
    agrees_on "${shared_keys[@]}"
    grep -x 'max_locks_per_transaction = 61' ours
    sql -c 'ALTER SYSTEM RESET ALL'
}

@test "drop runs out of shared memory when the server does, and not before" {
    sql <<'SQL'
SELECT format('CREATE TABLE t%s (a int, b int, c int); CREATE INDEX ON t%1$s (a);
               CREATE INDEX ON t%1$s (b); CREATE INDEX ON t%1$s (c)', n)
FROM generate_series(1, 1100) n \gexec
SQL
    drop() { echo "BEGIN; DROP TABLE $(seq -s , -f 't%g' "$1");"; }
    ours() {
        "$PGCONTEND" run "$data/postgresql.conf" --set workload=drop --set indexes=3 \
            --set "tables=$1" --set warmup=0 -t 1 --json | jq -r "$2"
    }

    # With 20 connections, the table holds 4,800 to 6,300 locks.
    run -0 sql <<<"$(drop 750) SELECT count(*) FILTER (WHERE locktype = 'relation'), count(*)
                   FROM pg_locks WHERE mode = 'AccessExclusiveLock'"
    [ "$output" = '3000|4500' ]
    [ "$(ours 750 '"\(.transactions) \(.per_transaction.relation_locks | round)"')" = '1 3000' ]

    run ! sql <<<"$(drop 1100)"
    [[ $output == *'out of shared memory'* ]]
    [ "$(ours 1100 .errors.out_of_shared_memory)" = 1 ]
}
