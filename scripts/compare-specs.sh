#!/usr/bin/env bash
# compare-specs.sh [N [FIRST_SEED]]: runs conf/specs and N random scenarios (500) of each kind under
#   PostgreSQL 18's isolationtester and under every fast-path design, and shows each difference.
# compare-specs.sh --record: rewrites conf/specs/*.out from PostgreSQL.
# PG_CONFIG chooses the server, JOBS how many scenarios run at once, and SPEC_BATCH our program.
# KINDS is what the scenarios lock: "tables", "rows", or by default both.
set -euo pipefail

script=$(readlink -f "$0")
root=${script%/*/*}
jobs=${JOBS:-8}
batch=${SPEC_BATCH:-$root/build/tests/spec/spec_batch}

if [[ ${1:-} != --with-server ]]; then
    if [[ ! $* =~ ^(--record|([0-9]+( [0-9]+)?)?)$ ]]; then
        echo "usage: ${0##*/} [N [FIRST_SEED]] | --record" >&2
        exit 2
    fi
    [[ -n ${SPEC_BATCH:-} || ${1:-} == --record ]] || ninja -C "$root/build" tests/spec/spec_batch >&2
    PG_RELEASE=18 exec "$root/tests/support/with-postgres.sh" \
        -c "max_connections=$((jobs * 10 + 10))" "$script" --with-server "$@"
fi
shift

pgxs=$("$PG_CONFIG" --pgxs)
tester=${pgxs%/*/*}/test/isolation/isolationtester
if [[ ! -x $tester ]]; then
    echo "${0##*/}: this PostgreSQL has no $tester" >&2
    if [[ -n ${CI:-} ]]; then exit 1; else exit 77; fi
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$root"/conf/specs/*.spec "$work"
if [[ ${1:-} != --record ]]; then
    for seed in $(seq "${2:-1}" $((${2:-1} + ${1:-500} - 1))); do
        for kind in ${KINDS:-tables rows}; do
            "$batch" "$kind" "$seed" >"$work/$kind-$seed.spec"
        done
    done
fi
specs=("$work"/*.spec)

# A real run mostly sleeps, so each job takes a share of the specs, in a database of its own.
run_share() {
    local index spec
    createdb "job$1"
    for ((index = $1; index < ${#specs[@]}; index += jobs)); do
        spec=${specs[index]}
        timeout 120 "$tester" "dbname=job$1" <"$spec" >"${spec%.spec}.out" 2>&1 && continue
        echo "isolationtester ended with status $?" >>"${spec%.spec}.out"
        dropdb --force "job$1"
        createdb "job$1"
    done
}
for ((job = 0; job < jobs; job++)); do
    run_share "$job" &
done
wait

if [[ ${1:-} == --record ]]; then
    cp "$work"/*.out "$root/conf/specs"
    exit
fi

echo "What PostgreSQL reported:"
cat "$work"/*.out | grep -o '<waiting \.\.\.>\|^ERROR: .*' | sed 's/"[^"]*"/"..."/g' |
    sort | uniq -c | sort -rn
"$batch" check "${specs[@]}" && exit
for ours in "$work"/*.ours; do
    diff -U 100 "${ours%.ours}.out" "$ours" || true
done
exit 1
