#!/usr/bin/env bats
# Whatever a name holds, no command passes a terminal's control characters on.

bats_require_minimum_version 1.5.0

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # ESC, BEL, DEL, CSI in UTF-8, and CSI as one byte.
    utf8_name=$'n\e[31m\a\x7f\xc2\x9b'
    name=$utf8_name$'\x9b'
    cat >"$name.workload" <<EOF
format 1
description "$utf8_name"
table "$name"
transaction "$name"
    lock "$name"
group "$name" rate=1000
    run "$name"
EOF
}

# Runs a program, which must mention the name, and only escaped.
shows_it_escaped() {
    "$@" >out 2>&1 || true
    cat -v out
    grep -qE 'n\\(x1b|u001b)' out
    run -1 env LC_ALL=C grep -qP '[\x00-\x08\x0b-\x1f\x7f\x9b]' out
}

@test "results" {
    local form
    for form in --fastpath-sizes --csv --json; do
        shows_it_escaped "$PGCONTEND" run --workload "$name.workload" -t 1 --set warmup=0 $form
    done
    [ "$(jq -r .description out)" = "$utf8_name" ]
    shows_it_escaped "$PGCONTEND" settings --set "workload_file=$name"
}

@test "a rehearsal" {
    printf 'format 1\ntransaction "%s"\nlock "%s" hold=1s\n' "$name" "$name" >m
    shows_it_escaped "$PGCONTEND" rehearse --workload "$name.workload" --migration m
    shows_it_escaped "$PGCONTEND" rehearse --workload "$name.workload" --migration m --json
}

@test "a spec" {
    printf 'session s\nstep "%s" { BEGIN; }\nstep "%s2" { COMMIT; }\npermutation "%s"\n' \
        "$name" "$name" "$name" >s.spec
    shows_it_escaped "$PGCONTEND" spec s.spec
}

@test "errors" {
    local command
    for command in run settings spec validate; do
        shows_it_escaped "$PGCONTEND" "$command" "$name"
    done
    shows_it_escaped "$PGCONTEND" report "$name" -o page.html
    shows_it_escaped "$PGCONTEND" machines "$name"
    shows_it_escaped "$PGCONTEND" "$name"
    shows_it_escaped "$PGCONTEND" run "--$name"
    shows_it_escaped "$PGCONTEND" run --machine "$name"
    shows_it_escaped "$PGCONTEND" run --set "$name.x=1" --set clients=0
    shows_it_escaped "$PGCONTEND" run --set allocator=jemalloc --set "jemalloc_library=$name"
    shows_it_escaped "$PGCONTEND" capture --locks-csv "$name" -o w
    shows_it_escaped "$PGCONTEND-stat" "$name"
}
