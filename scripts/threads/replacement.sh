# shellcheck shell=bash
introduce "Buffer replacement" \
    "Yura Sokolov, \"BufferAlloc: don't take two simultaneous locks\", pgsql-hackers, 2022" \
    "PostgreSQL 15 holds two mapping partitions while it replaces a buffer. With far more clients" \
    "than threads, waits form chains and throughput falls. The patch takes one at a time. These are" \
    "the two cases that Sokolov singles out, and the model is given only the unpatched server's" \
    "one-client rate."

# patch_select WHAT KEYS SHARED_BUFFERS
patch_select() {
    local settings=(workload=select scale=100 design=pg15 "keys=$2" "shared_buffers=$3")
    # shellcheck disable=SC2034 # compare_designs reads them.
    rows=(machine=xeon-36c "${settings[@]}") query=(--machine=xeon-36c "${settings[@]}")
    compare_designs "$1, 397 clients" 397 buffer_replacement=two_locks buffer_replacement=evict_lock
}

patch_select "1 key, 128MB" 1 128MB
patch_select "3 keys, 1GB" 3 1GB

note "The model's parameters were fitted partly to these curves, so they are no independent test of it."
