# shellcheck shell=bash
# The command line, read into the variables below.
# shellcheck disable=SC2034,SC2154 # The parts share their variables.

readonly max_repeats=1000 max_variants=1000 max_runs=100000 max_hosts=1000

conf=() output=sweep.csv client_counts=('') repeats=5 first_seed=1
run_options=()   # For every run.
trial_options=() # The same, with the run cut short.
trial_length=(-T 0.01)
variants=('')    # Each holds its KEY=VALUE settings, one to a line.
jobs='' hosts=() modelled=''
declare -A varied=() fixed=()

usage() {
    cat <<USAGE
Runs a grid of settings and client counts into one CSV, to compare the variants.
Give the same command again to resume. Options that are not listed here, such as
--set, -T, -M and --machine, go to every "pgcontend run". With --machine or
--vary machine=..., GNU parallel runs them side by side.

Usage: ${0##*/} [OPTION]... [CONF]

Options:
  -o, --output FILE        the CSV to write or resume (default sweep.csv)
  -c, --clients N,N,...    client counts (default: that of CONF)
  --vary KEY=V,V,...       values of a setting; repeat it to run every combination.
                           The key may also be machine, or program for other builds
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
    for value in "${items[@]}"; do
        [[ $key != program || ($value == */* && -f $value && -x $value) ]] ||
            refuse "--vary program takes the paths of builds of pgcontend, such as ./pgcontend, and not \"$value\""
    done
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
    [[ $2 != -[A-Za-z-]* ]] || refuse "$1 is unknown or needs a value"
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
    ((${#hosts[@]} == 0)) || ! conf_reads_others ||
        refuse "--hosts cannot copy the files that ${conf[0]} brings with it; give their settings with --set"
    [[ -z ${hosts[*]} || -z ${varied[program]:-} ]] || refuse "--hosts copies only one program; drop it, or --vary program"
    total_runs=$((repeats * ${#client_counts[@]} * ${#variants[@]}))
    ((total_runs <= max_runs)) || refuse "$total_runs runs are more than the limit of $max_runs"
}
