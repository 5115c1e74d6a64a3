#!/usr/bin/env bash
# Stands in for pgcontend, with results that the tests choose. The setting `tps` lists the rate for
# each seed, as in tps=100/110/90. Calls are logged in ./calls; trial runs (-T 0.01) are left out.
# The call whose number is in ./hang_at waits to be stopped, and that in ./fail_at fails.
set -euo pipefail

if [[ $1 == --version ]]; then exit; fi
if [[ $1 == bench ]]; then
    echo "pgcontend $*" >>calls
    printf 'operation,count,ns\nlock,2,%s\npin,1,10\nsizeof_LOCK,1,152\n' $((60 + $(wc -l <calls)))
    exit
fi

call=$* clients=1 seed=1 rates=(100) time='' engine=native columns='' values='' files=()
while (($# > 0)); do
    case $1=${2:-} in
    -c=*) clients=$2 ;;
    -T=*) time=$2 ;;
    --seed=*) seed=$2 ;;
    --set=tps=*) IFS=/ read -ra rates <<<"${2#tps=}" ;;
    --machine=*) engine=model columns+=,machine values+=",\"$2\"" files[0]=${2%:*} ;;
    --set=workload_file=*) files[1]=${2#*=} ;;
    run=[!-]*) files[2]=$2 ;;
    --set=waits=on) columns=,LockManager values=,7 ;;
    --set=signalled=on) columns=,interrupted values=,true ;;
    --set=*=bad) echo "bad value in $2" >&2 && exit 2 ;;
    esac
    shift
done

report() {
    echo "format,engine,clients,seed,tps$columns"
    echo "1,$engine,$clients,$seed,$1$values"
    exit
}

for file in "${files[@]}"; do [[ $file != *[./]* || -f $file ]] || exit 2; done
[[ $time != 0.01 ]] || report 1
cd "${MOCK_FOLDER:-.}"
# shellcheck disable=SC2094 # The lock is for just that.
number=$({ flock 4 && echo "$call" >&4 && wc -l <calls; } 4>>calls)
# The call in ./overtaken_at ends only once the last has a row.
if [[ -f overtaken_at && $(<overtaken_at) == "$number" ]]; then
    for _ in {1..600}; do if grep -qs '^v1-[^,]*,4,' sweep.csv; then break; else sleep 0.1; fi; done
fi
if [[ -f fail_at && $(<fail_at) == "$number" ]]; then exit 1; fi
if [[ -f hang_at && $(<hang_at) == "$number" ]]; then
    # Like the real program, it answers a signal with its results so far.
    trap 'echo >stopped; report 1' INT TERM
    exec 3<>never
    echo >hanging
    for _ in {1..600}; do read -r -t 0.1 -u 3 || true; done
fi
report "${rates[(seed - 1) % ${#rates[@]}]}"
