# shellcheck shell=bash
# The CSV, which is a sweep's only state. Each row names its sweep and its place in the plan, and is
# appended in one piece with its newline last, so a row without one was cut short and is run again.
# Descriptor 9 holds the file's lock, so no child may keep it open.
# shellcheck disable=SC2016,SC1010 # The $fields and the `then`s are Miller's.
# shellcheck disable=SC2034,SC2154 # The parts share their variables.

finished=() # By their place in the plan.

# The lines of the output that have their newline.
whole_lines() {
    head -n "$(wc -l <"$output")" "$output"
}

# Locks the output and fills `finished`. A file that is not this sweep's is never changed.
open_output() {
    [[ $output == /* ]] || output=./$output
    [[ ! -e $output || -f $output ]] || refuse "$output is not a regular file"
    { exec 9>>"$output"; } 2>/dev/null || refuse "cannot write $output"
    flock -w 1 9 || refuse "another sweep is writing $output"
    trap close_output EXIT
    [[ -s $output ]] || return 0

    local rows owner run remedy="remove it, or name another file with -o"
    if [[ $(head -n 1 "$output") != *sweep,run,repeat,variant,* ]] ||
        ! rows=$(whole_lines | mlr -S --icsv --onidx skip-trivial-records then cut -o -f sweep,run); then
        refuse "$output is not a sweep's CSV: $remedy"
    fi
    while read -r owner run; do
        [[ -n $owner$run ]] || continue
        [[ $owner == "$sweep" && $run =~ ^[1-9][0-9]{0,8}$ ]] ||
            refuse "$output holds a different sweep (other options, files or program): $remedy"
        finished[run]=1
    done <<<"$rows"
    truncate -s "$(if [[ -n $rows ]]; then whole_lines | wc -c; else echo 0; fi)" "$output"
}

close_output() {
    remove_copies
    rm -rf "$output.sweep-part"
    [[ -s $output ]] || rm -f "$output"
}

# record RUN REPEAT VARIANT: adds `result` to the output.
record() {
    local table
    table=$(SWEEP=$sweep RUN=$1 REPEAT=$2 LABEL=$(label "$3") SETTINGS=$3 MOVES=$moves mlr -S --csv put '
        moves = splitax(ENV["MOVES"], "\n");
        for (key, value in $*) {
            for (i = 1; i < length(moves); i += 2) { $[key] = ssub($[key], moves[i], moves[i + 1]) }
        }
        cell = {"sweep": ENV["SWEEP"], "run": ENV["RUN"], "repeat": ENV["REPEAT"], "variant": ENV["LABEL"]};
        for (setting in splitax(ENV["SETTINGS"], "\n")) {
            cell[sub(setting, "=.*", "")] = sub(setting, "^[^=]*=", "");
        }
        $* = mapsum(cell, $*);
        filter is_not_empty($tps) && !(($interrupted ?? "") =~ "^(true|1)$")' <<<"${result%$'\n'}")
    [[ $table == *$'\n'* ]] || { say "pgcontend printed no complete result" && exit 1; }

    if [[ $(head -n 1 "$output") == "${table%%$'\n'*}" ]]; then
        printf '%s\n' "${table#*$'\n'}" >&9
        return
    fi
    # The first row, or one with other columns.
    rewrite_output unsparsify "$output" <(echo "$table")
}

# rewrite_output VERB... FILE...: replaces the output in one step, and keeps it locked.
rewrite_output() {
    mlr -S --csv skip-trivial-records then "$@" >"$output.sweep-part"
    exec 8>>"$output.sweep-part"
    flock 8
    mv "$output.sweep-part" "$output"
    exec 9>&8 8>&-
}
