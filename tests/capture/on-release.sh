#!/usr/bin/env bash
# on-release.sh RELEASE COMMAND...: runs COMMAND beside a throwaway server of that release, which
# PG15_CONFIG, PG16_CONFIG and so on locate, or else PG_CONFIG. Its lock table has room for 5,000
# partitions.
set -euo pipefail

export PG_RELEASE=$1
own_config=PG$1_CONFIG
if [[ -n ${!own_config:-} ]]; then export PG_CONFIG=${!own_config}; fi
exec "$(dirname "$0")/../support/with-postgres.sh" -c max_connections=300 \
    -c shared_preload_libraries=pg_stat_statements \
    env "PGCONTEND=$PGCONTEND" "PG_RELEASE=$1" "${@:2}"
