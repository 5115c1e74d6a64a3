#!/usr/bin/env bats

setup() {
    cd "$BATS_TEST_DIRNAME/files" || return
}

# All that 0.1.0 took from each file is still taken from it. Later versions may add to that.
means_the_same() {
    local file
    for file in "${@#./}"; do
        ../meaning.sh "$file" >"$BATS_TEST_TMPDIR/now.json"
        # shellcheck disable=SC2016 # The variables are jq's.
        jq -ne --slurpfile old "../meant/$file.json" --slurpfile new "$BATS_TEST_TMPDIR/now.json" '
            $old[0] as $old | $new[0] as $new | [
                ($old | del(.about) | to_entries[] | select(.value != $new[.key])),
                ($old.about // {} | to_entries[] | select((.value - $new.about[.key] | fabs) > 0.05 * .value))
            ] | if . == [] then $old | length > 0 else error("lost or changed: \(.)") end' ||
            { echo "in $file" && return 1; }
    done
}

@test "settings and a calibrated machine keep every value" {
    means_the_same ./*.conf ./*.machine
}

@test "workloads keep their groups, locks, pages, weights, times and plans" {
    means_the_same ./*.workload
}

@test "a workload that 0.1.0 called incomplete, or an upper bound, is still in doubt" {
    missing_from() {
        "$PGCONTEND" run "$1.workload.conf" -t 1 --set warmup=0 --json | jq -c '[.confident, .coverage.missing]'
    }
    [ "$(missing_from simple)" = '[true,[]]' ]
    [[ $(missing_from statements) == '[false,'*'upper bounds'* ]]
    [[ $(missing_from locks) == '[false,'*pg_locks* ]]
}

@test "migrations take the same locks in the same order, and stall as long" {
    means_the_same ./*.migration
}

@test "results and sweeps are drawn with the same figures, waits and commands" {
    means_the_same ./*.json model.csv validation.csv sweep.csv
}

@test "an export of pg_locks and a file of measurements are read as they were" {
    means_the_same pg_locks.csv measured.csv
}
