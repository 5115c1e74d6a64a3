#!/usr/bin/env bash
# Runs a grid of settings and client counts into one CSV, and compares the variants.
# See docs/sweeps.md. It is installed as one file, with the parts in place of their `source` lines.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail

readonly format=1
here=$(dirname "$(readlink -f "$0")")

source "$here/sweep/options.sh"
source "$here/sweep/inputs.sh"
source "$here/sweep/plan.sh"
source "$here/sweep/output.sh"
source "$here/sweep/in_turn.sh"
source "$here/sweep/in_parallel.sh"
source "$here/sweep/hosts.sh"
source "$here/sweep/summary.sh"

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
refuse() { say "$@" && exit 2; }

find_program() {
    local candidates candidate
    candidates=("$here/pgcontend" "$here/../build/tools/pgcontend" pgcontend)
    if [[ -n ${PGCONTEND:-} ]]; then candidates=("$PGCONTEND"); fi
    for candidate in "${candidates[@]}"; do
        if pgcontend=$(type -P -- "$candidate"); then return; fi
    done
    refuse "cannot find ${PGCONTEND:-pgcontend}: build or install it, or set PGCONTEND"
}

run_plan() {
    local run repeat clients variant seed pending=() ran=0 start
    for ((run = 1; run <= total_runs; run++)); do
        [[ -n ${finished[run]:-} ]] || pending+=("$run")
    done
    if ((${#pending[@]} < total_runs)); then
        say "resuming $output: ${#pending[@]} of $total_runs runs are left"
    fi
    if ((${#pending[@]} > 0)); then
        try_variants
        start=$SECONDS
        if [[ -n $modelled ]]; then run_in_parallel; else run_in_turn; fi
    fi
    if [[ -n $modelled ]]; then rewrite_output sort -t run "$output"; fi
}

# Runs a command as `child`, with its output on descriptor 7. The process substitution only makes a
# pipe: for a command that runs in one, bash 5.2's `wait` now and then loses the exit status.
start_child() {
    exec 8<> <(:)
    exec 7</dev/fd/8
    "$@" >&8 7<&- 8>&- &
    child=$!
    exec 8>&-
}

# A run that is stopped prints its results so far, which must not become a row.
stop() {
    trap '' INT TERM HUP
    if [[ -n $child ]] && kill "$child" 2>/dev/null; then cat <&7 >/dev/null; fi
    say "interrupted; the same command resumes"
    exit "$1"
}

parse_arguments "$@"
command -v mlr >/dev/null || refuse "Miller (mlr) is missing: install the package miller"
[[ -z $modelled ]] || command -v parallel >/dev/null ||
    refuse "GNU parallel is missing: install the package parallel"
find_program
sweep=v$format-$(fingerprint)
child='' # The process that is running, whose output is on descriptor 7.
trap 'stop 129' HUP
trap 'stop 130' INT
trap 'stop 143' TERM
open_output
run_plan
summarise
