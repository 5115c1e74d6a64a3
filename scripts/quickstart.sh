#!/usr/bin/env bash
# Installs what is missing, builds the programs into build/tools, and runs the partitioned join.
# Arguments replace the default options of that run, as in: quickstart.sh -c 1,4 -T 1
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

install_packages "${build_packages[@]}"
# A new build does without tests, which need more packages. An existing one keeps its choice.
options=(-Doptimization=2 -Db_sanitize=none)
[[ -f $root/build/build.ninja ]] || options+=(-Dtests=false)
configure build "${options[@]}"
compile build tools/pgcontend tools/pgcontend-stat

(($# > 0)) || set -- -T 3
say "running build/tools/pgcontend run conf/join.conf $*"
exec "$root/build/tools/pgcontend" run "$root/conf/join.conf" "$@"
