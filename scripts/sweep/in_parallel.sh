# shellcheck shell=bash
# Modelled runs side by side, through GNU parallel.
# shellcheck disable=SC2034,SC2154 # The parts share their variables.

# A shell command for each pending run. Its output is framed, since a failed run's may be cut short.
list_commands() {
    local run workload='' options=("${run_options[@]}")
    if [[ -n $bundle && -z ${fixed[workload]:-} ]]; then workload=$(workload_of_conf); fi
    if [[ -n $workload ]]; then options=(--set "workload_file=$workload" "${options[@]}"); fi
    for run in "${pending[@]}"; do
        locate "$run"
        describe_cell "$variant" "$clients" "$seed" "${options[@]}"
        if [[ -n $bundle ]]; then
            use_copies
            echo "echo begin && cd $bundle && .program/pgcontend ${arguments[*]@Q} && echo end $run"
        else
            echo "echo begin && ${program@Q} ${arguments[*]@Q} && echo end $run"
        fi
    done
}

# --plain keeps out the user's own defaults for GNU parallel, which may name other hosts.
become_parallel() {
    local login logins=()
    for login in "${hosts[@]}"; do logins+=(--sshlogin "$login"); done
    exec < <(exec 9>&- && list_commands)
    if [[ -n $bundle ]]; then cd "$output.sweep-files" || exit; fi
    PARALLEL_SHELL=$BASH exec setpriv --pdeathsig TERM parallel --plain --halt soon,fail=1 \
        --jobs "${jobs:-100%}" "${logins[@]}" 9>&-
}

run_in_parallel() {
    local line status=0
    if ((${#hosts[@]} > 0)); then supply_hosts; fi
    start_child become_parallel
    while IFS= read -r -u 7 line; do
        case $line in
        begin) result= ;;
        'end '*)
            locate "${line#end }"
            record "${line#end }" "$repeat" "$variant"
            ran=$((ran + 1))
            announce $((total_runs - ${#pending[@]} + ran))
            ;;
        *) result+=$line$'\n' ;;
        esac
    done
    wait "$child" || status=$?
    child=
    ((status == 0 && ran == ${#pending[@]})) || { say "a run failed; the same command resumes" && exit 1; }
}
