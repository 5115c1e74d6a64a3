#!/usr/bin/env bash
# Runs a grid of settings and client counts into one CSV, and compares the variants.
# See docs/sweeps.md. This file is installed alone, so it sources nothing.
#
# The CSV is the only state. Each row names its sweep and its place in the plan, and is appended
# in one piece with its newline last, so a row without a newline was cut short and is run again.
# shellcheck disable=SC2016,SC1010 # The $fields and the `then`s are Miller's.
set -euo pipefail

readonly format=1 max_repeats=1000 max_variants=1000 max_runs=100000 max_hosts=1000

usage() {
    cat <<USAGE
Runs a grid of settings and client counts into one CSV, and compares the variants.
Give the same command again to resume. Options that are not listed here, such as
--set, -T, -M and --machine, go to every "pgcontend run". With --machine or
--vary machine=..., GNU parallel runs them side by side.

Usage: ${0##*/} [OPTION]... [CONF]

Options:
  -o, --output FILE        the CSV to write or resume (default sweep.csv)
  -c, --clients N,N,...    client counts (default: that of CONF)
  --vary KEY=V,V,...       values of a setting; repeat it to run every combination
  -r, --repeats N          runs of each variant at each client count (default 5)
  --seed N                 the seed of the first repeat; later ones count up (default 1)
  -j, --jobs N             modelled runs at a time on each host (default: one for each CPU)
  --hosts LOGIN,...        spread modelled runs over these ssh logins: [N/][USER@]HOST,
                           or : for this host
  -h, --help               show this help
  -V, --version            show the version

Examples:
  ${0##*/} --set workload=join --set partitions=100 -c 1,2 -T 1 \\
      --vary design=pg17,pg18 -r 3 -o join.csv
USAGE
}

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
refuse() { say "$@" && exit 2; }

conf=() output=sweep.csv client_counts=('') repeats=5 first_seed=1
run_options=()   # For every run.
trial_options=() # The same, with the run cut short.
trial_length=(-T 0.01)
variants=('')    # Each holds its KEY=VALUE settings, one to a line.
jobs='' hosts=() modelled=''
declare -A varied=() fixed=()

# split_list NAME TEXT: fills `items` from a list with commas.
split_list() {
    local item
    local -A seen=()
    IFS=, read -ra items <<<"$2,"
    for item in "${!items[@]}"; do read -r "items[$item]" <<<"${items[item]}"; done
    if [[ $1 == '--vary machine' ]]; then rejoin_machine_changes; fi
    for item in "${items[@]}"; do
        [[ -n $item ]] || refuse "$1 has an empty value in \"$2\""
        [[ -z ${seen[$item]:-} ]] || refuse "$1 has \"$item\" twice"
        seen[$item]=1
    done
}

# In "amd:vcpus=64,sockets=2,arm", the first comma is part of a machine.
rejoin_machine_changes() {
    local item machines=()
    for item in "${items[@]}"; do
        if [[ $item =~ ^[^:/]*= && ${machines[*]: -1} == *:*=* ]]; then
            machines[-1]+=,$item
        else
            machines+=("$item")
        fi
    done
    items=("${machines[@]}")
}

vary() {
    [[ $1 =~ ^\ *([A-Za-z_][A-Za-z0-9_.]*)\ *=(.*)$ ]] ||
        refuse "--vary takes KEY=VALUE,VALUE,... and not \"$1\""
    local key=${BASH_REMATCH[1],,} items variant value product=()
    split_list "--vary $key" "${BASH_REMATCH[2]}"
    [[ $key != clients && $key != seed ]] || refuse "give $key with --$key, not with --vary"
    [[ -z ${varied[$key]:-} ]] || refuse "--vary $key is given twice: put its values in one list"
    ((${#variants[@]} * ${#items[@]} <= max_variants)) || refuse "more than $max_variants variants"
    varied[$key]=1
    if [[ $key == transactions ]]; then trial_length=(-t 1); fi
    for variant in "${variants[@]}"; do
        for value in "${items[@]}"; do product+=("${variant:+$variant$'\n'}$key=$value"); done
    done
    variants=("${product[@]}")
}

set_clients() {
    local items count
    split_list --clients "$1"
    for count in "${items[@]}"; do
        [[ $count =~ ^[1-9][0-9]{0,8}$ ]] || refuse "--clients takes counts from 1 up, not \"$count\""
    done
    client_counts=("${items[@]}")
}

# Only plain logins: to GNU parallel, words such as ".." and "-" stand for further lists of hosts.
set_hosts() {
    local items login name='[A-Za-z0-9_][A-Za-z0-9_.-]*'
    split_list --hosts "$1"
    ((${#items[@]} <= max_hosts)) || refuse "more than $max_hosts hosts"
    for login in "${items[@]}"; do
        [[ $login =~ ^([1-9][0-9]{0,3}/)?(:|($name@)?$name)$ ]] ||
            refuse "--hosts takes [N/][USER@]HOST or :, not \"$login\"; put ports and keys in ~/.ssh/config"
    done
    hosts=("${items[@]}")
}

# Notes the setting that an option fixes, since it would silently win over --vary.
pass_through() {
    run_options+=("$1" "$2")
    case $1 in
    -T | --time) fixed[time]=$1 && trial_options+=("$1" 0.01) && return ;;
    -t | --transactions) fixed[transactions]=$1 && trial_options+=("$1" 1) && return ;;
    -M | --protocol) fixed[protocol]=$1 ;;
    -R | --rate) fixed[rate]=$1 ;;
    --machine)
        [[ ! -p $2 ]] || refuse "every run reads --machine again, so save the pipe to a file"
        fixed[machine]=$1
        ;;
    --workload)
        [[ ! -p $2 ]] || refuse "every run reads --workload again, so save the pipe to a file"
        fixed[workload]=$1 fixed[workload_file]=$1
        ;;
    --set) if [[ ${2,,} =~ ^\ *transactions\ *= ]]; then trial_length=(-t 1); fi ;;
    esac
    trial_options+=("$1" "$2")
}

parse_arguments() {
    [[ $* != *$'\n'* ]] || refuse "an argument holds a line break"
    (($# > 0)) || { usage >&2 && exit 2; }
    while (($# > 0)); do
        case $1 in
        -h | --help) usage && exit ;;
        -V | --version) find_program && exec "$pgcontend" --version ;;
        --json | --csv | --brief | --fastpath-sizes) refuse "leave out $1: a sweep always writes CSV" ;;
        --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
        -[!-]?*) set -- "${1:0:2}" "${1:2}" "${@:2}" ;;
        -*) ;;
        *)
            ((${#conf[@]} == 0)) || refuse "two configuration files: ${conf[0]} and $1"
            [[ -f $1 && -r $1 ]] || refuse "cannot read the configuration file $1"
            conf=("$1") && shift && continue
            ;;
        esac
        (($# >= 2)) || refuse "$1 is unknown or needs a value"
        case $1 in
        -o | --output) output=$2 ;;
        -c | --clients) set_clients "$2" ;;
        --vary) vary "$2" ;;
        -r | --repeats) repeats=$2 ;;
        --seed) first_seed=$2 ;;
        -j | --jobs)
            [[ $2 =~ ^[1-9][0-9]{0,3}$ ]] || refuse "--jobs takes a number from 1 to 9999, not \"$2\""
            jobs=$2
            ;;
        --hosts | --sshlogin) set_hosts "$2" ;;
        *) pass_through "$1" "$2" ;;
        esac
        shift 2
    done

    if [[ ! $repeats =~ ^[1-9][0-9]{0,8}$ ]] || ((repeats > max_repeats)); then
        refuse "--repeats takes a number from 1 to $max_repeats, not \"$repeats\""
    fi
    [[ $first_seed =~ ^(0|[1-9][0-9]{0,17})$ ]] || refuse "--seed takes a number of up to 18 digits"
    local key
    for key in "${!varied[@]}"; do
        [[ -z ${fixed[$key]:-} ]] || refuse "${fixed[$key]} would override --vary $key: drop one"
    done
    modelled=${fixed[machine]:-}${varied[machine]:-}
    [[ -n $modelled || -z $jobs${hosts[*]} ]] ||
        refuse "--jobs and --hosts need --machine: native runs would disturb each other"
    total_runs=$((repeats * ${#client_counts[@]} * ${#variants[@]}))
    ((total_runs <= max_runs)) || refuse "$total_runs runs are more than the limit of $max_runs"
}

find_program() {
    local here candidates candidate
    here=$(dirname "$(readlink -f "$0")")
    candidates=("$here/pgcontend" "$here/../build/tools/pgcontend" pgcontend)
    if [[ -n ${PGCONTEND:-} ]]; then candidates=("$PGCONTEND"); fi
    for candidate in "${candidates[@]}"; do
        if pgcontend=$(type -P -- "$candidate"); then return; fi
    done
    refuse "cannot find ${PGCONTEND:-pgcontend}: build or install it, or set PGCONTEND"
}

# The path of the workload file that CONF names, if it names one.
workload_of_conf() {
    local path
    ((${#conf[@]} > 0)) || return 0
    path=$(LC_ALL=C sed -nE 's/^(\xef\xbb\xbf)?\s*workload[-_]file\s*=?\s*//Ip' -- "${conf[0]}" |
        sed -E -e "s/^(['\"])(.*)\\1\\s*(#.*)?\$/\\2/" -e t -e 's/\s*(#.*)?$//' | tail -n 1)
    [[ -z $path || $path == /* ]] || path=$(folder_of "${conf[0]}")$path
    echo "$path"
}

# With its last slash, or nothing.
folder_of() { echo "${1%"${1##*/}"}"; }

# The files that the runs read, once each. A machine's may be followed by :KEY=VALUE.
input_files() {
    local word file
    printf '%s\n' "${variants[@]}" "${run_options[@]}" "$(workload_of_conf)" | sort -u | while read -r word; do
        for file in "$word" "${word#*=}" "${word%:*}" "$(word=${word#*=} && echo "${word%:*}")"; do
            if [[ -f $file && ! $file -ef $output ]]; then echo "$file"; fi
        done
    done | LC_ALL=C sort -u
}

# Everything that decides what a row means. The number of repeats does not, so it may grow.
fingerprint() {
    local file
    {
        printf '%s\0' "${client_counts[*]}" "$first_seed" "${variants[@]}" "${run_options[@]}"
        cat -- "$pgcontend" "${conf[@]}"
        input_files | while read -r file; do cat -- "$file"; done
    } | sha256sum | cut -c 1-12
}

label() {
    local variant=${1:-base}
    echo "${variant//$'\n'/ }"
}

# describe_cell VARIANT CLIENTS SEED OPTION...: fills `arguments` for a run that prints a header and
# a row.
describe_cell() {
    local setting
    arguments=(run "${conf[@]}" "${@:4}")
    while read -r setting; do
        case $setting in
        machine=*) arguments+=(--machine "${setting#*=}") ;;
        ?*) arguments+=(--set "$setting") ;;
        esac
    done <<<"$1"
    arguments+=(${2:+-c "$2"} --seed "$3" --csv)
}

# Becomes that run. It ends with the sweep, even after kill -9, or it would disturb the resumed one.
run_cell() {
    describe_cell "$@"
    exec setpriv --pdeathsig TERM "$pgcontend" "${arguments[@]}" </dev/null 9>&-
}

# Leaves a cell's output in `result`. Unlike $(...), `read` gives way to a trap at once.
measure() {
    local status=0
    exec 7< <(run_cell "$@")
    child=$!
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
    local login
    for login in "${supplied[@]}"; do
        # shellcheck disable=SC2029 # The name is this side's.
        ssh "$login" rm -rf "$bundle" </dev/null 9>&- || say "could not remove $bundle from $login"
    done
    rm -rf "$output.sweep-part" "$output.sweep-files"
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

# locate RUN: sets `repeat`, `clients`, `variant` and `seed`. Repeats are the outer loop and the
# variants take turns to go first, so that a machine whose speed drifts favours none of them.
locate() {
    local turn=$((($1 - 1) % ${#variants[@]})) round=$((($1 - 1) / ${#variants[@]}))
    repeat=$((round / ${#client_counts[@]} + 1))
    clients=${client_counts[round % ${#client_counts[@]}]}
    variant=${variants[(turn + repeat - 1) % ${#variants[@]}]}
    seed=$((first_seed + repeat - 1))
}

# announce PLACE: a line of progress about the run last located.
announce() {
    local estimate=
    if ((ran > 0)); then estimate=" ($(((SECONDS - start) * (${#pending[@]} - ran) / ran)) s left)"; fi
    echo "[$1/$total_runs] repeat $repeat${clients:+, clients $clients}, $(label "$variant")$estimate" >&2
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

# Copies the program and its input files into a folder, and sends that to each of the hosts. All
# then run the very program that the fingerprint covers. `moves` lists each new folder and the old,
# so that record() can give the rows the user's own paths.
supply_hosts() {
    local file folder login parent=$output.sweep-files
    bundle=.pgcontend-sweep-$(echo "$HOSTNAME $(readlink -f "$output")" | sha256sum | cut -c 1-12)
    rm -rf "$parent"
    mkdir -p "$parent/$bundle/.program"
    cp -- "$pgcontend" "$parent/$bundle/.program/pgcontend"
    while read -r file; do
        [[ -n $file ]] || continue
        folder= # A bare name stays as it is, since it may be that of something built in.
        if [[ $file == */* ]]; then
            folder=.input-${#copies[@]}/
            moves+=$folder$'\n'$(folder_of "$file")$'\n'
        fi
        copies[$file]=$folder${file##*/}
        mkdir -p "$parent/$bundle/$folder"
        cp -- "$file" "$parent/$bundle/${copies[$file]}"
    done < <({ input_files && printf '%s\n' "${conf[@]}"; } | LC_ALL=C sort -u)

    for login in "${hosts[@]#*/}"; do
        [[ $login != : ]] || continue
        tar -c -C "$parent" "$bundle" | ssh "$login" tar -x -o -f - 9>&- ||
            { say "could not copy the sweep's files to $login" && exit 1; }
        supplied+=("$login")
        ssh "$login" "$bundle/.program/pgcontend" --version </dev/null >/dev/null 9>&- ||
            { say "this pgcontend does not run on $login, which needs the same libraries" && exit 1; }
    done
}

# Rewrites `arguments` to name the copies.
use_copies() {
    local index word key
    for index in "${!arguments[@]}"; do
        word=${arguments[index]} key=
        if [[ ${arguments[index - 1]} == --set ]]; then key=${word%%=*}= word=${word#*=}; fi
        if [[ -n ${copies[${word:-/}]:-} ]]; then
            arguments[index]=$key${copies[$word]}
        elif [[ $word == ?*:* && -n ${copies[${word%:*}]:-} ]]; then
            arguments[index]=$key${copies[${word%:*}]}:${word##*:}
        fi
    done
}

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
            echo "echo begin && ${pgcontend@Q} ${arguments[*]@Q} && echo end $run"
        fi
    done
}

# --plain keeps out the user's own defaults for GNU parallel, which may name other hosts.
become_parallel() {
    local login logins=()
    for login in "${hosts[@]}"; do logins+=(--sshlogin "$login"); done
    exec < <(exec 9>&- && list_commands)
    if [[ -n $bundle ]]; then cd "$output.sweep-files"; fi
    PARALLEL_SHELL=$BASH exec setpriv --pdeathsig TERM parallel --plain --halt soon,fail=1 \
        --jobs "${jobs:-100%}" "${logins[@]}" 9>&-
}

run_in_parallel() {
    local line status=0
    if ((${#hosts[@]} > 0)); then supply_hosts; fi
    exec 7< <(become_parallel)
    child=$!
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

summarise() {
    BASE=$(label "${variants[0]}") mlr -S --icsv --opprint skip-trivial-records then put -q '
        # P(|T| < sqrt(df) tan(angle)) in the t distribution, a finite series for whole df.
        func coverage(num angle, int df): num {
            odd = df % 2;
            term = odd == 1 ? cos(angle) : 1;
            sum = 0;
            for (power = odd; power <= df - 2; power += 2) {
                sum += term;
                term *= cos(angle) ** 2 * (power + 1) / (power + 2);
            }
            return odd == 1 ? 2 / M_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
        }

        func t95(int df): num {
            low = 0;
            high = M_PI / 2;
            while (high - low > 1e-9) {
                middle = (low + high) / 2;
                if (coverage(middle, df) < 0.95) { low = middle } else { high = middle }
            }
            return sqrt(df) * tan(low);
        }

        func mean_of(map values): num {
            return fold(values, func(acck, accv, k, v) { return {"sum": accv + v} }, {"sum": 0})["sum"]
                / length(values);
        }

        func compared(map tps, map base): map {
            logs = {};
            for (repeat, value in tps) {
                if (!haskey(base, repeat)) { continue }
                if (value <= 0 || base[repeat] <= 0) { return {"verdict": "a run committed nothing"} }
                logs[repeat] = log(value / base[repeat]);
            }
            n = length(logs);
            if (n == 0) { return {"verdict": "nothing to compare with"} }
            centre = mean_of(logs);
            ratio = fmtnum(exp(centre), "%.4f");
            if (n == 1) { return {"ratio": ratio, "verdict": "one repeat gives no interval"} }

            squares = 0;
            for (_, value in logs) { squares += (value - centre) ** 2 }
            margin = t95(n - 1) * sqrt(squares / (n - 1) / n);
            return {
                "ratio": ratio,
                "95%_interval": fmtnum(exp(centre - margin), "%.4f") . ".." . fmtnum(exp(centre + margin), "%.4f"),
                "verdict": abs(centre) <= margin ? "no detectable difference" : (centre > 0 ? "faster" : "slower"),
            };
        }

        @tps[$clients][$variant][$repeat] = float($tps);
        @kind = $engine == "model" ? "modelled" : "measured";

        end {
            for ((clients, variant), tps in @tps) {
                emit1 mapsum(
                    {"clients": clients, "variant": variant, "runs": length(tps)},
                    {@kind . "_tps": fmtnum(mean_of(tps), "%.1f"), "ratio": "", "95%_interval": ""},
                    variant == ENV["BASE"] ? {"verdict": "baseline"} : compared(tps, @tps[clients][ENV["BASE"]] ?? {})
                );
            }
        }' "$output"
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
sweep=v$format-$(fingerprint) child='' finished=() bundle='' supplied=() moves=''
declare -A copies=()
trap 'stop 129' HUP
trap 'stop 130' INT
trap 'stop 143' TERM
open_output
run_plan
summarise
