#!/usr/bin/env bash
# Shows that "pgcontend check" finds bugs: plants each patch of tests/planted in turn, in a copy of
# the one file that it changes, and links that copy in place of the real one. First, the tree must pass
# as it is: a check that fails anyway would seem to find every bug.
#
# Usage: scripts/plant-bugs.sh [--dry-run] [PATCH]...
#   PATCH      a diff of one .cpp file; a line "Options: ..." above it is passed to the check
#   --dry-run  only check that the patches apply
#   BUILD      the build directory (default: build)
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"
# shellcheck source=scripts/relink.sh
source "$root/scripts/relink.sh"

readonly seeds_allowed=100000
readonly seconds_allowed=600 # A bug may hang the program outside any schedule.
build=${BUILD:-$root/build}
dry_run=false
if [[ ${1-} == --dry-run ]]; then
    dry_run=true
    shift
fi
(($# > 0)) || set -- "$root"/tests/planted/*.patch

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if ! $dry_run; then
    ninja -C "$build" tools/pgcontend >&2
    "$build/tools/pgcontend" check >"$work/report" || true
    if ! grep -q '^passed' "$work/report"; then
        cat "$work/report"
        say "the check does not pass even with no bug planted; put that right first"
        exit 1
    fi
fi
missed=0
for patch; do
    name=$(basename "$patch" .patch)
    file=$(sed -n 's|^+++ b/||p' "$patch")
    if ! patch --silent --force --reject-file=- --output="$work/planted.cpp" "$root/$file" "$patch"; then
        say "$name no longer applies to $file; make the same change again, and save its git diff"
        missed=$((missed + 1))
        continue
    fi
    $dry_run && continue

    relink "$build" "$file" "$work/planted.cpp" "$work"
    read -ra check <<<"check $(sed -n 's/^Options: //p' "$patch")"
    start=${EPOCHREALTIME//[.,]/}
    timeout "$seconds_allowed" "$work/pgcontend" "${check[@]}" --seeds "$seeds_allowed" >"$work/report" || true
    milliseconds=$(((${EPOCHREALTIME//[.,]/} - start) / 1000))
    seed=$(sed -n 's/^seed  *//p' "$work/report")
    if [[ -z $seed ]]; then
        printf '%-32s MISSED\n' "$name"
        missed=$((missed + 1))
    elif ! cmp -s "$work/report" <("$work/pgcontend" "${check[@]}" --seed "$seed"); then
        printf '%-32s seed %s DOES NOT REPLAY\n' "$name" "$seed"
        missed=$((missed + 1))
    elif ! "$build/tools/pgcontend" "${check[@]}" --seed "$seed" >/dev/null; then
        printf '%-32s seed %s FAILS WITHOUT THE BUG TOO\n' "$name" "$seed"
        missed=$((missed + 1))
    else
        printf '%-32s %6d ms  seed %-6d %s\n' "$name" "$milliseconds" "$seed" \
            "$(sed -n 's/^FAILED: //p' "$work/report")"
    fi
done
((missed == 0))
