#!/usr/bin/env bash
# on-release.sh 17|18 COMMAND...: runs COMMAND beside a throwaway server of that release, which
# PG17_CONFIG or PG_CONFIG locates. Its lock table has room for 5,000 partitions.
set -euo pipefail

export PG_RELEASE=$1
if [[ $1 == 17 && -n ${PG17_CONFIG:-} ]]; then export PG_CONFIG=$PG17_CONFIG; fi
exec "$(dirname "$0")/../support/with-postgres.sh" -c max_connections=300 \
    -c shared_preload_libraries=pg_stat_statements env "PGCONTEND=$PGCONTEND" "${@:2}"
