#!/usr/bin/env bash
# Prints the modelled figures of docs/next.md, in a few minutes. bench-postgres.sh has the measured ones.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

pgcontend=${PGCONTEND:-$root/build/tools/pgcontend}

# figure EXPRESSION OPTION... KEY=VALUE...: one value from a modelled run, by a Miller expression.
figure() {
    local expression=$1 word arguments=()
    shift
    for word; do
        if [[ $word == *=* && $word != -* ]]; then arguments+=(--set); fi
        arguments+=("$word")
    done
    "$pgcontend" run --machine epyc-96c --json --set placements=1 "${arguments[@]}" 2>/dev/null |
        mlr --ijsonl --onidx put -q "print fmtnum($expression, \"%.4g\")"
}

scaling() {
    # shellcheck disable=SC2016 # Miller expands it.
    figure '$tps / $settings["single_client_tps"]' -c 192 -M prepared allocator=pool \
        max_files_per_process=32768 shared_buffers=1GB design=next "$@"
}

echo "Modelled speed-up at 192 clients: select, join, count, star"
for change in seed=1 lock_hierarchy=off lock_inheritance=off hot_pins=off buffer_lookup=latched \
    local_locks=hashed fastpath=grouped; do
    echo "${change/seed=1/next}" \
        "$(scaling $change single_client_tps=30000)" \
        "$(scaling $change single_client_tps=250 workload=join partitions=1000)" \
        "$(scaling $change single_client_tps=700 workload=count partitions=1000)" \
        "$(scaling $change single_client_tps=1200 workload=star dimensions=100)"
done

echo "Modelled price: strong locks a second, tps with 1% DDL, tps with 1,000 tenants, bytes a backend"
# shellcheck disable=SC2016 # Miller expands them.
for design in design=pg18 design=next; do
    echo "$design" \
        "$(figure '$groups[1]["tps"]' "$design" --workload "$root/conf/strong-lock.workload" -T 0.05)" \
        "$(figure '$tps' "$design" -c 96 ddl_share=0.01 work_per_transaction=30us)" \
        "$(figure '$tps' "$design" -c 1000 tenants=1000 workload=join partitions=10 \
            allocator=pool shared_buffers=1GB work_per_transaction=100us)" \
        "$(figure '$lock_memory["backend_bytes"]["total"]' "$design" -T 0.001)"
done
