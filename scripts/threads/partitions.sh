# shellcheck shell=bash
introduce "Many partitions" \
    'Tomas Vondra, "scalability bottlenecks with (many) partitions (and more)", pgsql-hackers, 2024' \
    "On 96 cores, a query that takes more locks than the 16 fast-path slots hold peaks early and" \
    "then slows down. More slots and lock partitions cure the star join. The partitioned join also" \
    "needs a cache in front of malloc. The model is given only the unpatched server's one-client rate."

server=(--machine=epyc-96c max_connections=1000 max_locks_per_transaction=256
    max_files_per_process=32768 shared_buffers=8GB)

# patch_query WHAT WORKLOAD SIZE_KEY SIZE SCALE PROTOCOL ALLOCATOR: leaves `query` set, with its work.
patch_query() {
    local spread
    # shellcheck disable=SC2034 # compare_designs reads it.
    rows=(machine=epyc-96c "workload=$2" "size=$4" "protocol=$6")
    query=("${server[@]}" "workload=$2" "$3=$4" "scale=$5" "protocol=$6")
    compare_designs "$1, 224 clients" 224 design=pg17 design=prototype "allocator=$7"
    spread=$(our_range before 224)
    note "$1: the real OIDs are unknown, and ours, unpatched, runs from $spread tps with their placement."
}

# gain_from SETTING: over the last query's unpatched curve.
gain_from() {
    local tps
    tps=$(try -c224 "${query[@]}" design=pg17 "$1" | jq .tps)
    LC_ALL=C printf %.1f "$(calculate "$tps / $(ours before 224)")"
}

patch_query "Prepared star join" star dimensions 10 1 prepared glibc
patch_query "Planned join" join partitions 100 10 simple pool
patch_query "Prepared join" join partitions 100 10 prepared pool

locks=$(gain_from design=prototype)
malloc=$(gain_from allocator=pool)
note "Vondra reports, without figures, that either patch alone does little for the partitioned join." \
    "Modelled at 224 clients and prepared, the gain is $locks times from the lock patches alone, and" \
    "$malloc from the memory pool alone."
note "The model's parameters were fitted partly to these curves, so they are no independent test of it."
