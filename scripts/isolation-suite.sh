#!/usr/bin/env bash
# isolation-suite.sh DIRECTORY: runs PostgreSQL's own isolation specs, given src/test/isolation of
# its source, and says of each whether it prints an expected file, is refused or differs.
# PGCONTEND chooses the program.
set -euo pipefail
shopt -s nullglob
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

program=${PGCONTEND:-$root/build/tools/pgcontend}
specs=("${1:-}"/specs/*.spec)
if (($# != 1 || ${#specs[@]} == 0)); then
    say "usage: ${0##*/} POSTGRESQL_SOURCE/src/test/isolation"
    exit 2
fi
[[ -x $program ]] || refuse "build $program first"

ours=$(mktemp)
trap 'rm -f "$ours"' EXIT

# As with pg_regress, NAME_1.out and the like are other outputs that are also right.
is_expected() {
    local expected
    for expected in "$1.out" "$1"_[0-9].out; do
        cmp -s "$expected" "$ours" && return
    done
    return 1
}

matching=0 refused=0 differing=0
for spec in "${specs[@]}"; do
    name=$(basename "$spec" .spec) status=0
    "$program" spec "$spec" &>"$ours" || status=$?
    if ((status == 2)); then
        echo "refused  $name: $(sed 's/.*\.spec:/line /; q' "$ours")"
        ((++refused))
    elif is_expected "$1/expected/$name"; then
        echo "matches  $name"
        ((++matching))
    else
        echo "differs  $name"
        diff -u "$1/expected/$name.out" "$ours" || true
        ((++differing))
    fi
done
echo "${#specs[@]} specs: $matching match, $refused are refused, $differing differ"
((matching > 0 && differing == 0))
