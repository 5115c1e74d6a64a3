#!/usr/bin/env bats
# What the program does without libpq or jemalloc. HAS_LIBPQ says how it was built.

small=(--set workload=count --set partitions=10 --set shared_buffers=4MB -c 2 -T 2ms)
absent=(--set allocator=jemalloc --set jemalloc_library=libabsent.so)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# refused REMEDY ARGUMENT...
refused() {
    run "$PGCONTEND" "${@:2}"
    echo "$output"
    [ "$status" = 2 ] && [[ $output == *"$1"* ]] && [ -z "$(ls)" ]
}

@test "a native run that asks for an absent jemalloc names its package" {
    refused libjemalloc2 run "${small[@]}" "${absent[@]}"
}

@test "so do the model and advise" {
    refused libjemalloc2 run --machine i5-4c "${small[@]}" "${absent[@]}"
    refused libjemalloc2 advise --machine i5-4c "${small[@]}" "${absent[@]}"
}

@test "with jemalloc, advise and the model's fast-path sizes work" {
    run "$PGCONTEND" run "${small[@]}" --set allocator=jemalloc
    [[ $output != *libjemalloc2* ]] || skip "jemalloc is not installed"
    "$PGCONTEND" advise --machine i5-4c "${small[@]}" --set allocator=jemalloc
    "$PGCONTEND" run --machine i5-4c --fastpath-sizes "${small[@]}" --set allocator=jemalloc
}

@test "without libpq, capture names the package in place of connecting" {
    [ "$HAS_LIBPQ" = false ] || skip "built with libpq"
    refused libpq-dev capture -d "host=$PWD" --statements -o out
}

@test "capture imports pg_locks, with or without libpq" {
    printf '%s\n' pid,locktype,relation,mode 7,relation,20000,AccessShareLock >locks.csv
    "$PGCONTEND" capture --locks-csv locks.csv -o out
    "$PGCONTEND" run out.conf -t 10
}
