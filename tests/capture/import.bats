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
    grep '^description .*incomplete' out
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
    refused ancestor --locks-csv locks.csv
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

@test "an anonymised primary key is still known for one" {
    "$PGCONTEND" capture --locks-csv "$(changed s/unused/lines_pkey/)" --anonymise -o out
    grep '^index index_20002_pkey ' out
    grep '^index index_20001 ' out
}

@test "there must be exactly one kind of source" {
    refused 'give either'
    refused 'give either' --locks-csv locks.csv --statements
}
