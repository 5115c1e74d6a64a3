#!/usr/bin/env bash
# Reruns the headline experiment of each pgsql-hackers thread. docs/reproduce.md has the method.
set -euo pipefail
shopt -s inherit_errexit
scripts=$(dirname "$(readlink -f "$0")")
# shellcheck source=scripts/common.sh
source "$scripts/common.sh"
# shellcheck source=scripts/threads/experiment.sh
source "$scripts/threads/experiment.sh"

all_threads=(partitions replacement indexes pins)

usage() {
    cat <<USAGE
Reruns the headline experiments of four pgsql-hackers threads, and sets ours beside their figures.

Usage: scripts/reproduce.sh [-o FILE.html] [THREAD]...

  THREAD               any of: ${all_threads[*]} (default: all)
  -o, --output FILE    the report (default: reproduction.html)
  PGCONTEND            in the environment, the program to use; without it, one is built in build/
USAGE
}

output=reproduction.html
words=$(getopt -n "${0##*/}" -o ho: -l help,output: -- "$@") || exit 2
eval set -- "$words"
while [[ $1 != -- ]]; do
    if [[ $1 == -h || $1 == --help ]]; then usage && exit; fi
    output=$2
    shift 2
done
shift
threads=("${@:-${all_threads[@]}}")
for thread in "${threads[@]}"; do
    printf '%s\n' "${all_threads[@]}" | grep -qxF -e "$thread" ||
        refuse "there is no thread \"$thread\"; use any of: ${all_threads[*]}"
done
output=$(realpath -m -- "$output")
[[ ! -d $output && -d ${output%/*}/ && -w ${output%/*}/ ]] ||
    refuse "cannot write $output; name a file in a folder of yours with -o"

[[ -n ${PGCONTEND:-} ]] || build_programs
for program in "${PGCONTEND:=$root/build/tools/pgcontend}" jq mlr gnuplot; do
    command -v "$program" >/dev/null || refuse "$program is missing: run scripts/quickstart.sh"
done
pgcontend=$(realpath -- "$(command -v "$PGCONTEND")")

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# The report's commands name files as they are in a checkout.
cd "$root"
measurements=()
for thread in "${threads[@]}"; do
    # shellcheck source=/dev/null # Each is checked by itself.
    source "$scripts/threads/$thread.sh"
    conclude "$thread" >>"$work/reproductions.json"
done

print_figures <"$work/reproductions.json"
"$pgcontend" report "$work/reproductions.json" "${measurements[@]}" -o "$output" \
    --title "Experiments from pgsql-hackers, reproduced"
