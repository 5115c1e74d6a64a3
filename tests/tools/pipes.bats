#!/usr/bin/env bats
# A pipe gives its bytes only once, however often a command needs them.

workload='format 1
table t
transaction x
    lock t
    compute time=20us
group g clients=2
    run x'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo "$workload" >w
}

# same_piped FILE ARGUMENT...: /dev/stdin in the arguments means the same as a file and as a pipe.
same_piped() {
    "$PGCONTEND" "${@:2}" <"$1" >from-file
    "$PGCONTEND" "${@:2}" < <(cat "$1") >from-pipe
    [ -s from-file ] && cmp from-file from-pipe
}

@test "a workload serves every run of the model, of advise and of rehearse" {
    printf 'format 1\nstart 10ms\ntransaction alter\n lock t hold=5ms\n' >m
    same_piped w run --workload /dev/stdin --machine i5-4c -c 1,2 --fastpath-sizes --json
    same_piped w advise --workload /dev/stdin --machine i5-4c -c 2,4 --set single_client_tps=1000 --json
    same_piped w rehearse --workload /dev/stdin --migration m -c 1,2 -R 1000 --json
}

@test "a workload outlasts the restart that loads jemalloc" {
    run "$PGCONTEND" run --workload /dev/stdin --set allocator=jemalloc -c 1,2 -t 1 --set warmup=0 --csv < <(cat w)
    [[ $output != *libjemalloc2* ]] || skip "jemalloc is not installed"
    [[ $output != *'ASan runtime'* ]] || skip "a sanitizer refuses LD_PRELOAD"
    [[ $status == 0 && $output == *$'\n1,native,2,'* ]]
}

@test "settings and a machine serve every run" {
    echo 'design = pg17' >conf
    same_piped conf run /dev/stdin --machine i5-4c -c 1,2 --json
    "$PGCONTEND" machines i5-4c >machine
    same_piped machine run --machine /dev/stdin -c 1,2 --json
}

@test "a machine or a workload serves every curve of validate" {
    "$PGCONTEND" machines i5-4c >machine
    printf '%s\n' machine,design,clients,tps /dev/stdin,pg1{7,8},{1\,1000,2\,1900} >machine.csv
    same_piped machine validate machine.csv --machine-set vcpus=8 --json
    printf '%s\n' machine,workload_file,design,clients,tps i5-4c,/dev/stdin,pg1{7,8},{1\,1000,2\,1900} >workload.csv
    same_piped w validate workload.csv --json
}
