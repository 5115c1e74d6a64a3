#!/usr/bin/env bash
# check-lines.sh FILE [OPTION]...
#
# Runs "pgcontend check" with those options, and then prints the lines of FILE, a design or any other
# source of the kernel, that no schedule ran. The status is 1 if the check fails or there are any.
# Only that file is compiled again, with gcc's counters. BUILD is the build directory (default: build).
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"
# shellcheck source=scripts/relink.sh
source "$root/scripts/relink.sh"

[[ -f ${1:-} ]] || refuse "usage: ${0##*/} FILE [OPTION]..., as in src/lwlock/protocols/spin.cpp --set lwlock=spin"
file=$(realpath --relative-to "$root" -- "$1")
build=$(realpath "${BUILD:-$root/build}")
ninja -C "$build" tools/pgcontend >&2
ninja -C "$build" -t targets all | grep -F "libsimulated_kernel.a.p/$(tr / _ <<<"${file#src/}").o:" >/dev/null ||
    refuse "$file is not a .cpp file of the kernel that the explorer runs"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
relink "$build" "$file" "$root/$file" "$work" -O0 --coverage
"$work/pgcontend" check "${@:2}"

unrun=$(cd "$work" && gcov --stdout replacement.o 2>/dev/null | awk -F : -v source="$root/$file" -v name="$file" '
    $3 == "Source" { is_ours = substr($0, index($0, "Source:") + 7) == source }
    is_ours && $2 + 0 > 0 && $1 ~ /[0-9]/ { ran[$2 + 0] = 1 }
    is_ours && $1 ~ /#####/ { line = $2 + 0; sub(/^[^:]*:[^:]*:/, ""); text[line] = $0; last = line > last ? line : last }
    END { for (line = 1; line <= last; ++line) if (line in text && !(line in ran)) print name ":" line ":" text[line] }')
if [[ -n $unrun ]]; then
    printf 'never ran:\n%s\n' "$unrun"
    exit 1
fi
echo "every line of $file ran"
