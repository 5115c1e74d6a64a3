# shellcheck shell=bash
# The order of the runs, and each one's arguments.
# shellcheck disable=SC2034,SC2154 # The parts share their variables.

label() {
    local variant=${1:-base}
    echo "${variant//$'\n'/ }"
}

# locate RUN: sets `repeat`, `clients`, `variant` and `seed`. Repeats are the outer loop and the
# variants take turns to go first, so that a machine whose speed drifts favours none of them.
locate() {
    local turn=$((($1 - 1) % ${#variants[@]})) round=$((($1 - 1) / ${#variants[@]}))
    repeat=$((round / ${#client_counts[@]} + 1))
    clients=${client_counts[round % ${#client_counts[@]}]}
    variant=${variants[(turn + repeat - 1) % ${#variants[@]}]}
    seed=$((first_seed + repeat - 1))
}

# describe_cell VARIANT CLIENTS SEED OPTION...: fills `arguments` for a run that prints a header and
# a row, and sets `program`.
describe_cell() {
    local setting
    program=$pgcontend
    arguments=(run "${conf[@]}" ${modelled:+--set draw_unknowns=on} "${@:4}")
    while read -r setting; do
        case $setting in
        program=*) program=${setting#*=} ;;
        machine=*) arguments+=(--machine "${setting#*=}") ;;
        ?*) arguments+=(--set "$setting") ;;
        esac
    done <<<"$1"
    arguments+=(${2:+-c "$2"} --seed "$3" --csv)
}

# announce PLACE: a line of progress about the run last located.
announce() {
    local estimate=
    if ((ran > 0)); then estimate=" ($(((SECONDS - start) * (${#pending[@]} - ran) / ran)) s left)"; fi
    echo "[$1/$total_runs] repeat $repeat${clients:+, clients $clients}, $(label "$variant")$estimate" >&2
}
