#!/usr/bin/env bash
# Runs a grid of settings and client counts into one CSV, and compares the variants.
# See docs/sweeps.md. This file is installed alone, so it sources nothing.
#
# The CSV is the only state. Each row names its sweep and its place in the plan, and is appended
# in one piece with its newline last, so a row without a newline was cut short and is run again.
# shellcheck disable=SC2016,SC1010 # The $fields and the `then`s are Miller's.
set -euo pipefail

readonly format=1 max_repeats=1000 max_variants=1000 max_runs=100000

usage() {
    cat <<USAGE
usage: ${0##*/} [CONF] [OPTION]...

  -o, --output FILE        the CSV to write or resume (default sweep.csv)
  -c, --clients N,N,...    client counts (default: that of CONF)
      --vary KEY=V,V,...   values of a setting; repeat it to run every combination
  -r, --repeats N          runs of each variant at each client count (default 5)
      --seed N             the seed of the first repeat; later ones count up (default 1)

Other options, such as --set, -T, -M and --machine, go to every \`pgcontend run\`.
Give the same command again to resume. For example:

  ${0##*/} conf/join.conf -c 1,2,4 --vary design=pg17,pg18 -T 2 -o join.csv
USAGE
}

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
refuse() { say "$@" && exit 2; }

conf=() output=sweep.csv client_counts=('') repeats=5 first_seed=1
run_options=()   # For every run.
trial_options=() # The same, with the run cut short.
trial_length=(-T 0.01)
variants=('')    # Each holds its KEY=VALUE settings, one to a line.
declare -A varied=() fixed=()

# split_list NAME TEXT: fills `items` from a list with commas.
split_list() {
    local item
    local -A seen=()
    IFS=, read -ra items <<<"$2,"
    for item in "${!items[@]}"; do read -r "items[$item]" <<<"${items[item]}"; done
    for item in "${items[@]}"; do
        [[ -n $item ]] || refuse "$1 has an empty value in \"$2\""
        [[ -z ${seen[$item]:-} ]] || refuse "$1 has \"$item\" twice"
        seen[$item]=1
    done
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

# Notes the setting that an option fixes, since it would silently win over --vary.
pass_through() {
    run_options+=("$1" "$2")
    case $1 in
    -T | --time) fixed[time]=$1 && trial_options+=("$1" 0.01) && return ;;
    -t | --transactions) fixed[transactions]=$1 && trial_options+=("$1" 1) && return ;;
    -M | --protocol) fixed[protocol]=$1 ;;
    -R | --rate) fixed[rate]=$1 ;;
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
        --json | --csv) refuse "leave out $1: a sweep always writes CSV" ;;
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
    refuse "cannot find ${PGCONTEND:-pgcontend}: run scripts/quickstart.sh, or set PGCONTEND"
}

# The path of the workload file that CONF names, if it names one.
workload_of_conf() {
    local path
    ((${#conf[@]} > 0)) || return 0
    path=$(LC_ALL=C sed -nE 's/^(\xef\xbb\xbf)?\s*workload[-_]file\s*=?\s*//Ip' -- "${conf[0]}" |
        sed -E -e "s/^(['\"])(.*)\\1\\s*(#.*)?\$/\\2/" -e t -e 's/\s*(#.*)?$//' | tail -n 1)
    if [[ $path == /* ]]; then echo "$path"; else echo "$(dirname -- "${conf[0]}")/$path"; fi
}

# Everything that decides what a row means. The number of repeats does not, so it may grow.
fingerprint() {
    local word
    {
        printf '%s\0' "${client_counts[*]}" "$first_seed" "${variants[@]}" "${run_options[@]}"
        cat -- "$pgcontend" "${conf[@]}"
        printf '%s\n' "${variants[@]}" "${run_options[@]}" "=$(workload_of_conf)" | sort -u | while read -r word; do
            if [[ -f ${word#*=} && ! ${word#*=} -ef $output ]]; then cat -- "${word#*=}"; fi
        done
    } | sha256sum | cut -c 1-12
}

label() {
    local variant=${1:-base}
    echo "${variant//$'\n'/ }"
}

# run_cell VARIANT CLIENTS SEED OPTION...: becomes one run, which prints a header and a row.
# The run ends with the sweep, even after kill -9, or it would disturb the resumed one.
run_cell() {
    local setting arguments=("${conf[@]}" "${@:4}")
    while read -r setting; do
        if [[ -n $setting ]]; then arguments+=(--set "$setting"); fi
    done <<<"$1"
    exec setpriv --pdeathsig TERM \
        "$pgcontend" run "${arguments[@]}" ${2:+-c "$2"} --seed "$3" --csv </dev/null 9>&-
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

# Only pgcontend knows which settings are good, so each variant gets a moment's run first.
try_variants() {
    local variant largest status
    largest=$(printf '%s\n' "${client_counts[@]}" | sort -n | tail -n 1)
    if [[ -z ${fixed[time]:-}${fixed[transactions]:-} ]]; then trial_options+=("${trial_length[@]}"); fi
    for variant in "${variants[@]}"; do
        measure "$variant" "$largest" "$first_seed" "${trial_options[@]}" && continue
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
    rm -f "$output.sweep-part"
    [[ -s $output ]] || rm -f "$output"
}

# record RUN REPEAT VARIANT: adds `result` to the output.
record() {
    local table
    table=$(SWEEP=$sweep RUN=$1 REPEAT=$2 LABEL=$(label "$3") SETTINGS=$3 mlr -S --csv put '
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
    # The first row, or one with other columns: replace the file in one step, and keep it locked.
    mlr -S --csv skip-trivial-records then unsparsify "$output" <(echo "$table") >"$output.sweep-part"
    exec 8>>"$output.sweep-part"
    flock 8
    mv "$output.sweep-part" "$output"
    exec 9>&8 8>&-
}

# Repeats are the outer loop and the variants take turns to go first, so that a machine whose
# speed drifts favours none of them.
run_plan() {
    local repeat clients turn variant run=0 ran=0 start=$SECONDS left=$total_runs estimate=
    for run in "${!finished[@]}"; do left=$((left - (run <= total_runs))); done
    if ((left < total_runs)); then say "resuming $output: $left of $total_runs runs are left"; fi
    if ((left > 0)); then try_variants; fi

    run=0 start=$SECONDS
    for ((repeat = 1; repeat <= repeats; repeat++)); do
        for clients in "${client_counts[@]}"; do
            for turn in "${!variants[@]}"; do
                run=$((run + 1)) variant=${variants[(turn + repeat - 1) % ${#variants[@]}]}
                [[ -z ${finished[run]:-} ]] || continue
                if ((ran > 0)); then estimate=" ($(((SECONDS - start) * (left - ran) / ran)) s left)"; fi
                echo "[$run/$total_runs] repeat $repeat${clients:+, clients $clients}," \
                    "$(label "$variant")$estimate" >&2
                measure "$variant" "$clients" $((first_seed + repeat - 1)) "${run_options[@]}" ||
                    { say "that run failed; the same command resumes from it" && exit 1; }
                record "$run" "$repeat" "$variant"
                ran=$((ran + 1))
            done
        done
    done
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
find_program
sweep=v$format-$(fingerprint) child='' finished=()
trap 'stop 129' HUP
trap 'stop 130' INT
trap 'stop 143' TERM
open_output
run_plan
summarise
