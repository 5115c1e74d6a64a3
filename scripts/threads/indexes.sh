# shellcheck shell=bash
introduce "Many indexes" \
    'David Geier, "Reducing planning time on tables with many indexes", pgsql-hackers, 2022' \
    "The planner locks every index of a table, which overflows the fast path. Geier tried a hashed" \
    "fast path of 64 slots, and a planner that skips the indexes that a query cannot use. Both then" \
    "scale to 60 clients. The model is given the one-client rate of each."

measurements+=(data/many-indexes.csv)
query=(--machine=epyc-96c workload=index indexes=50 design=pg15)
clients=$(published many-indexes.csv clients fastpath=hashed)

# remedy WHAT SETTING: leaves `work_setting` set.
remedy() {
    local alone real modelled
    alone=$(published many-indexes.csv tps "$2" clients=1)
    real=$(published many-indexes.csv tps "$2" clients=60)
    work_setting=$(work_for "$alone" "${query[@]}" "$2")
    curve remedy "-c$clients" "${query[@]}" "$work_setting" "$2"
    modelled=$(ours remedy 60)
    figure "$1, 60 clients" tps "$real" "$modelled"
}

remedy "Hashed fast path" fastpath=hashed
curve unpatched "-c$clients" "${query[@]}" "$work_setting"
remedy "Index filtering" index_filtering=on

note "Geier's message names neither the machine nor the number of indexes. epyc-96c stands in for" \
    "the first. 50 stands in for the second, since the locks fitted 64 slots and not 16."
note "Both figures are near-linear scaling from a given rate, so they test little. What filtering" \
    "saves one client is planning time, which the model does not predict."
note "The message has no unpatched curve. Ours (fastpath=linear, without filtering) has the hashed" \
    "fast path's work, and collapses on the main table's LockManager locks. Geier instead blames each" \
    "backend's own fast-path lock, and finds the main table uncontended. We do not reproduce that."
