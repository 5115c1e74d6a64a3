#!/usr/bin/env bash
# Installs what is missing, builds the programs into build/tools, and runs the partitioned join.
# Arguments replace the default options of that run, as in: quickstart.sh -c 1,4 -T 1
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

install_packages "${build_packages[@]}"
configure build -Dtests=false -Doptimization=2 -Db_sanitize=none
compile build

(($# > 0)) || set -- -T 3
say "running build/tools/pgcontend run conf/join.conf $*"
exec "$root/build/tools/pgcontend" run "$root/conf/join.conf" "$@"
