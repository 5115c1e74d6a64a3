# shellcheck shell=bash
# Runs on this host, one at a time.
# shellcheck disable=SC2034,SC2154 # The parts share their variables.

# Becomes that run. It ends with the sweep, even after kill -9, or it would disturb the resumed one.
run_cell() {
    describe_cell "$@"
    exec setpriv --pdeathsig TERM "$program" "${arguments[@]}" </dev/null 9>&-
}

# Leaves a cell's output in `result`. Unlike $(...), `read` gives way to a trap at once.
measure() {
    local status=0
    start_child run_cell "$@"
    IFS= read -r -d '' -u 7 result || true
    wait "$child" || status=$?
    child=
    return "$status"
}

# Only pgcontend knows which settings are good, so each variant gets a moment's run first. In the
# model even a moment of many clients is slow, so there it has the fewest.
try_variants() {
    local variant clients status
    clients=$(printf '%s\n' "${client_counts[@]}" | sort -n ${modelled:+-r} | tail -n 1)
    if [[ -z ${fixed[time]:-}${fixed[transactions]:-} ]]; then trial_options+=("${trial_length[@]}"); fi
    for variant in "${variants[@]}"; do
        measure "$variant" "$clients" "$first_seed" "${trial_options[@]}" && continue
        status=$?
        say "$(label "$variant") does not run; nothing was measured"
        exit $((status == 2 ? 2 : 1))
    done
}

run_in_turn() {
    local run
    for run in "${pending[@]}"; do
        locate "$run"
        announce "$run"
        measure "$variant" "$clients" "$seed" "${run_options[@]}" ||
            { say "that run failed; the same command resumes from it" && exit 1; }
        record "$run" "$repeat" "$variant"
        ran=$((ran + 1))
    done
}
