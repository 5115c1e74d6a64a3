#!/usr/bin/env bats
# Work that takes long shows that it is alive, can be ended, and fails with a remedy.

bats_require_minimum_version 1.5.0

endless=(run --machine xeon-16c --set work_per_transaction=50us -T 3600)

# until_seen PATTERN FILE
until_seen() {
    for _ in {1..600}; do
        grep -qs "$1" "$2" && return
        sleep 0.1
    done
    return 1
}

teardown() {
    [[ -z ${job:-} ]] || kill "$job" 2>/dev/null || true
}

@test "a command that goes on shows progress on a terminal" {
    for command in "${endless[*]}" 'check --seeds 1000000000' 'run -T 3600'; do
        log=$BATS_TEST_TMPDIR/log
        rm -f "$log"
        script -qfc "exec '$PGCONTEND' $command" "$log" </dev/null >/dev/null 3>&- &
        job=$!
        until_seen 'pgcontend: .*, 2 s' "$log"
        kill "$job"
        wait "$job" || true
    done
}

@test "Ctrl-C in the model prints what it has" {
    "$PGCONTEND" "${endless[@]}" -c 2,4 -P 0.01 --json >"$BATS_TEST_TMPDIR/out" \
        2>"$BATS_TEST_TMPDIR/err" 3>&- &
    job=$!
    until_seen '^progress' "$BATS_TEST_TMPDIR/err"
    kill -INT "$job"
    wait "$job"
    run jq -c '[.clients, .interrupted, .tps > 0]' "$BATS_TEST_TMPDIR/out"
    [[ $output == '[2,true,true]' ]]
}

@test "2,000 modelled backends fit in 6 GB of address space" {
    ulimit -v $((6 << 20))
    run -0 "$PGCONTEND" run --machine epyc-96c -c 2000,2000 -t 1 --set warmup=0 --brief
}

@test "running out of memory says what to lower" {
    ulimit -v $((1 << 20))
    run -1 "$PGCONTEND" run --machine epyc-96c -c 9000 -t 1
    [[ $output == *'out of memory; lower the clients'* ]]
}
