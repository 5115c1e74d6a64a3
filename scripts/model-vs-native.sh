#!/usr/bin/env bash
# A benchmark: the calibrated model against the native engine, on this host. See docs/calibrate.md.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

if [[ ${1:-} == -* ]]; then
    cat <<USAGE
usage: ${0##*/} [WORKLOAD]...

Compares modelled with measured throughput for conf/WORKLOAD.conf (default: every built-in one),
and exits 1 if any differs by over 20%. From the environment:

  CLIENTS=1,2   ROUNDS=5 native runs, of which the best counts   LENGTH=0.1 seconds for each
  MACHINE=FILE  in place of a new calibration                    PGCONTEND=PROGRAM
USAGE
    [[ $1 == -h || $1 == --help ]] && exit || exit 2
fi

pgcontend=${PGCONTEND:-$root/build/tools/pgcontend}
(($# > 0)) || set -- select join star index count dump drop cursors nested
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
if [[ -z ${MACHINE:-} ]]; then "$pgcontend" calibrate >"$folder/host.conf"; fi

# run WORKLOAD OPTION...: adds a row for each client count.
run() {
    "$pgcontend" run "$root/conf/$1.conf" -c "${CLIENTS:-1,2}" --set work_per_transaction=0 \
        --set first_oid=16384 "${@:2}" --csv >"$folder/run.csv" 2>"$folder/log" ||
        { cat "$folder/log" >&2 && exit 2; }
    mlr --icsv --ojsonl put "\$workload = \"$1\"" "$folder/run.csv" >>"$folder/rows"
}

# Rounds are the outer loop, so that a busy moment spoils only one of a workload's runs.
for ((round = 1; round <= ${ROUNDS:-5}; round++)); do
    say "round $round of ${ROUNDS:-5}"
    for workload; do
        run "$workload" -T "${LENGTH:-0.1}" --set warmup=30ms
        if ((round == 1)); then run "$workload" --machine "${MACHINE:-$folder/host.conf}:manager_slowdown=1"; fi
    done
done

# shellcheck disable=SC2016 # The $fields are Miller's.
mlr --ijsonl --opprint put -q '
    @tps[$workload][$clients][$engine] = max(@tps[$workload][$clients][$engine], $tps);
    end {
        for ((workload, clients), tps in @tps) {
            ratio = tps["model"] / tps["native"];
            emit1 {
                "workload": workload, "clients": clients,
                "measured_tps": round(tps["native"]), "modelled_tps": round(tps["model"]),
                "ratio": fmtnum(ratio, "%.2f"), "verdict": abs(ratio - 1) <= 0.2 ? "within" : "OUTSIDE",
            };
        }
    }' "$folder/rows" | tee "$folder/table"
! grep -q OUTSIDE "$folder/table"
