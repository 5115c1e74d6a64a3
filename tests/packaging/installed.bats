#!/usr/bin/env bats
# An installed tree, as its user meets it. scripts/check-package.sh runs this, with PREFIX/bin on PATH.

setup() {
    share=$PREFIX/share/pgcontend
    export HOME=$BATS_TEST_TMPDIR
    cd "$HOME" || return
}

commands() {
    pgcontend --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# The commands under Examples in a help, one to a line.
examples() {
    "$@" --help | sed -E '1,/^Examples?:/d' | sed -z 's/\\\n *//g'
}

@test "the programs are this tree's, and the user is unprivileged" {
    ((EUID != 0))
    for program in pgcontend pgcontend-stat pgcontend-sweep; do
        [ "$(command -v "$program")" = "$PREFIX/bin/$program" ]
        [[ $("$program" --version) == 'pgcontend '[0-9]* ]]
    done
}

# shellcheck disable=SC2016 # The fields are Miller's.
@test "the partitioned join runs natively" {
    pgcontend run "$share/conf/join.conf" -c 2 -T 0.5 --json >run.json
    [ "$(mlr --ijsonl --onidx put -q 'print $engine." ".($tps > 0)' run.json)" = 'native true' ]
}

@test "the star join runs on 96 modelled cores, faster on PostgreSQL 18 than on 17" {
    for design in pg17 pg18; do
        pgcontend run "$share/conf/star.conf" --machine epyc-96c -c 96 --set design=$design \
            --set placements=1 --json
    done >runs.json
    mlr --ijsonl --onidx cut -f tps runs.json | xargs | awk '{ print; exit !($1 > 0 && $2 > $1) }'
}

@test "every example configuration and machine loads from another directory" {
    for conf in "$share"/conf/*.conf; do pgcontend run "$conf" -T 0.01 --set warmup=0; done
    for machine in "$share"/conf/machines/*.conf; do pgcontend machines "$machine"; done
}

@test "every help has an example, and the files of ours that they name are there" {
    for command in '' $(commands); do
        # shellcheck disable=SC2086 # The first is no word at all.
        examples pgcontend $command | grep pgcontend
    done >all
    examples pgcontend-stat | grep pgcontend-stat
    mapfile -t files < <(xargs -n 1 <all | grep -E '(^|/)(conf|data)/')
    ((${#files[@]} > 0))
    ls "${files[@]}"
    examples pgcontend spec | bash -e
}

@test "the sweep's example runs without pgcontend on PATH, and its result is drawn" {
    example=$(examples pgcontend-sweep)
    PATH=/usr/bin:/bin bash -c "\"\$PREFIX\"/bin/${example#  } -T 0.1 -r 2" | grep baseline
    pgcontend-sweep --machine i5-4c -c 1,2 -r 1 -o model.csv | grep modelled_tps
    pgcontend report join.csv model.csv -o report.html
    grep -q '<svg' report.html
}

@test "man finds a page for each program and command" {
    for page in pgcontend pgcontend-stat pgcontend-sweep pgcontend.conf $(commands | sed 's/^/pgcontend-/'); do
        [[ $(man -w "$page") == "$PREFIX"/* ]]
        man "$page" | grep -q 'SEE ALSO'
    done
}

@test "bash completes for each program" {
    completions=$PREFIX/share/bash-completion/completions
    tab=$BATS_TEST_DIRNAME/press-tab.sh
    [ "$("$tab" "$completions/pgcontend" 'pgcontend run --set design=ne')" = next ]
    [ "$("$tab" "$completions/pgcontend-stat" 'pgcontend-stat --loc')" = --locks ]
    [ "$("$tab" "$completions/pgcontend-sweep" 'pgcontend-sweep --machine epy')" = epyc-96c ]
}

@test "the manual is there, with the files that it names" {
    cd "$PREFIX/share/doc/pgcontend"
    ls README.md docs/install.md conf/join.conf data/published.csv
    # shellcheck disable=SC2046 # The paths have no spaces.
    (cd docs && ls $(grep -ohP '\]\(\K\.\./[^)#]+' ./*.md))
}
