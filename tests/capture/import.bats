#!/usr/bin/env bats
# What capture does without a server.
# shellcheck disable=SC2016 # $ is sed's.

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >locks.csv <<'CSV'
pid,locktype,relation,mode,fastpath,nspname,relname,relkind,parent,relpages,scans,server_version_num
7,relation,20000,AccessShareLock,t,shop,"order, lines",r,,10,4,170002
7,relation,20001,AccessShareLock,t,shop,used,i,20000,3,9,170002
7,relation,20002,AccessShareLock,f,shop,unused,i,20000,3,0,170002
7,virtualxid,,ExclusiveLock,t,,,,,,,170002
8,relation,20000,RowExclusiveLock,t,shop,"order, lines",r,,10,4,170002
9,relation,20000,RowExclusiveLock,t,shop,"order, lines",r,,10,4,170002
CSV
}

refused() {
    run "$PGCONTEND" capture -o out "${@:2}"
    echo "$output"
    [ "$status" = 2 ] && [[ $output == *"$1"* ]] && [ ! -e out ]
}

changed() { sed "$1" locks.csv >changed-locks.csv && echo changed-locks.csv; }

@test "pg_locks becomes a transaction for each distinct set of locks" {
    "$PGCONTEND" capture --locks-csv locks.csv -o out
    grep -x 'design = pg17' out.conf
    grep -x coverage out
    grep '^missing no_times' out
    grep -x '    run pid_8 weight=2' out
    grep 'read shop.used' out
    [ "$(grep -c 'read shop.unused' out)" = 0 ]
    "$PGCONTEND" run out.conf -t 10
}

@test "pg_locks in lower case, or with a semicolon after each line, gives the same files" {
    local sample=$BATS_TEST_DIRNAME/../../conf/pg_locks.csv edit
    "$PGCONTEND" capture --locks-csv "$sample" -o clean
    grep -q '^partitioned_index' clean
    grep -qx 'shared_buffers = 128MB' clean.conf
    for edit in 's/.*/\L&/' 's/$/;/'; do
        sed "$edit" "$sample" >saved.csv
        "$PGCONTEND" capture --locks-csv saved.csv -o saved
        cmp clean saved
        sed s/saved/clean/ saved.conf | cmp clean.conf
        rm saved saved.conf
    done
}

@test "a spreadsheet's copy of pg_locks gives the same workload" {
    "$PGCONTEND" capture --locks-csv locks.csv -o clean
    { printf '\xef\xbb\xbfLocks\r\n\r\n' &&
        mlr --csv --ofs ';' cat locks.csv | sed '1s/.*/\U&/; s/;t;/;TRUE;/; s/;f;/;FALSE;/; s/$/\r/'; } >saved.csv
    "$PGCONTEND" capture --locks-csv saved.csv -o saved
    cmp clean saved
}

@test "a relation may be a regclass, whose OID is then made up" {
    printf '%s\n' locktype,relation,pid,mode relation,{tally,TALLY,16384,'"shop.""A """"b"""',shop.tally},7,RowExclusiveLock >names.csv
    "$PGCONTEND" capture --locks-csv names.csv -o out
    [ "$(grep ^table out | paste -sd '|')" = \
        'table relation_16384 oid=16384|table tally oid=16385|table "shop.A ""b" oid=16386|table shop.tally oid=16387' ]
    grep '^missing unknown .*real OIDs' out
}

@test "a bad row is refused with its line" {
    sed -i '3s/AccessShareLock/Shiny/' locks.csv
    refused locks.csv:3 --locks-csv locks.csv
}

@test "psql's table, with its marks for null and its timing, gives the same workload" {
    "$PGCONTEND" capture --locks-csv locks.csv -o clean
    { mlr --icsv --ocsv --ofs '|' fill-empty -v '(null)' locks.csv |
        sed '1s/_/ /g; 1a ---+---' && printf '(6 rows)\n\nTime: 0.512 ms\n'; } >table.txt
    "$PGCONTEND" capture --locks-csv table.txt -o table
    cmp clean table
    grep -x 'design = pg17' table.conf
}

@test "a cell that would be misread is refused with its line and column" {
    refused 'locks.csv:3: unknown locktype "relation."' --locks-csv "$(changed '3s/relation/relation./')"
    refused 'locks.csv:2: relkind: "P"' --locks-csv "$(changed '2s/,r,/,P,/')"
    refused 'locks.csv:2: relation: "20.000"' --locks-csv "$(changed '2s/20000/20.000/')"
    refused 'locks.csv:2: max_connections: ' --locks-csv "$(changed '1s/$/,max_connections/; 2,$s/$/,many/')"
}

@test "a relation that is its own ancestor is refused" {
    sed -i '2s/,r,,/,r,20000,/' locks.csv
    refused "form a circle" --locks-csv locks.csv
}

@test "the output may not replace an input" {
    cp locks.csv before
    run "$PGCONTEND" capture --locks-csv locks.csv -o ./locks.csv
    [[ $status == 2 && $output == *'cannot be the output'* ]]
    run "$PGCONTEND" capture -f locks.csv@2 -o locks.csv
    [[ $status == 2 && $output == *'cannot be the output'* ]]
    cmp before locks.csv
}

@test "settings that only share the output's name stay, and a capture's own are replaced" {
    echo 'clients = 7' >out.conf
    refused 'would replace out.conf' --locks-csv locks.csv
    [ "$(<out.conf)" = 'clients = 7' ]
    "$PGCONTEND" capture --locks-csv locks.csv -o own
    rm own
    "$PGCONTEND" capture --locks-csv locks.csv -o own
}

@test "a file that is no workload is not replaced" {
    echo 'SELECT 1;' >lookup.sql
    run "$PGCONTEND" capture --locks-csv locks.csv -o lookup.sql
    [[ $status == 2 && $output == *'does not read as a workload'* && $(<lookup.sql) == 'SELECT 1;' ]]
}

@test "capturing again follows the server, but keeps the user's edits" {
    sed -i '1s/$/,max_connections,shared_buffers,max_wal_senders/; 2,$s/$/,100,1GB,5/' locks.csv
    "$PGCONTEND" capture --locks-csv locks.csv -o out
    sed -i 's/^max_connections.*/max_connections = 500/; s/^max_wal/#&/; s/^design.*/& # for now/' out.conf
    printf '%s\n' '# mine' 'clients = 7' 'shared_buffers = 4GB' >>out.conf
    sed -i '1s/$/,deadlock_timeout/; 2,$s/170002,100,1GB,5/180001,200,2GB,6,3s/' locks.csv
    for _ in once twice; do
        "$PGCONTEND" capture --locks-csv locks.csv -o out 2>warnings
        [ "$(grep -v '^# As captured' out.conf | paste -sd '|')" = "$(printf '%s|' 'format = 1' 'deadlock_timeout = 3s' \
            'design = pg18 # for now' 'max_connections = 500' '#max_wal_senders = 5' 'protocol = simple' \
            'shared_buffers = 2GB' 'work_per_transaction = 0' 'workload_file = out' '# mine' \
            'clients = 7')shared_buffers = 4GB" ]
        grep 'max_connections stays "500", though "200" was captured' warnings
        [ "$(wc -l <warnings)" = 3 ]
    done
}

@test "settings with no record of what was captured are all taken for edits" {
    printf '%s\n' 'format = 1' 'workload_file = out' 'design = pg16' >out.conf
    "$PGCONTEND" capture --locks-csv locks.csv -o out 2>&1 | grep 'design stays "pg16", though "pg17"'
    [ "$(grep ^design out.conf)" = 'design = pg16' ]
}

@test "a lock that is awaited is not held, and the waits are missing" {
    cat >locks.csv <<'CSV'
pid,locktype,relation,mode,granted,leader_pid
1,relation,20000,RowExclusiveLock,t,
2,relation,20000,RowExclusiveLock,t,
2,transactionid,,ShareLock,f,
3,relation,20000,RowExclusiveLock,t,1
3,tuple,20000,ExclusiveLock,f,1
4,relation,20000,AccessExclusiveLock,f,
CSV
    "$PGCONTEND" capture --locks-csv locks.csv -o out
    grep '^missing waiting .* 2 of 4 sessions for a row' out
    grep '^missing waiting .* 1 of 4 sessions for a table' out
    grep '^missing parallel_workers .* 1 of 4 sessions' out
    [ "$(grep -c access_exclusive out)" = 0 ]

    "$PGCONTEND" capture --locks-csv <(cut -d, -f1-4 locks.csv) -o out
    grep '^missing waiting .* 1 of 4 sessions for a row' out
    grep '^missing waiting .*export the column granted' out
}

@test "an index has a definition only if the file has every fact, and each allows it" {
    definitions() {
        sed "1s/\$/,$1/; 2,\$s/\$/,$2/" locks.csv >facts.csv
        "$PGCONTEND" capture --locks-csv facts.csv -o out >/dev/null
        awk '/using=/ { print $2 }' out
    }
    local all=part_of,is_unique,foreign_key,definition facts
    [ "$(definitions "$all" ',f,f,btree (a)')" = shop.unused ]
    for facts in ',t,f,btree (a)' ',f,t,btree (a)' ',,f,btree (a)' '5,f,f,btree (a)' ',f,f,"btree (a); SELECT"'; do
        [ -z "$(definitions "$all" "$facts")" ]
    done
    [ -z "$(definitions definition 'btree (a)')" ]
    grep '^index shop.used .* scans=9$' out
    grep '^index shop.unused .* scans=0$' out
}

@test "a partitioned index has no count of scans unless the file has summed them" {
    "$PGCONTEND" capture --locks-csv "$(changed 's/,r,,10/,p,,10/')" -o out
    [ "$(grep -c '^partitioned_index' out)" = 2 ]
    [ "$(grep -c scans= out)" = 0 ]
}

@test "an anonymised primary key is still known for one" {
    "$PGCONTEND" capture --locks-csv "$(changed s/unused/lines_pkey/)" --anonymise -o out
    grep '^index index_20002_pkey ' out
    grep '^index index_20001 ' out
}

@test "there must be exactly one kind of source" {
    refused 'give either'
    refused 'give either' --locks-csv locks.csv --statements
}
