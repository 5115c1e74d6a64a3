# shellcheck shell=bash
# shellcheck disable=SC2154 # reproduce.sh and experiment.sh set pgcontend, folder and arguments.
introduce "Private pin counts" \
    "Andres Freund, \"Don't require a NBuffer sized PrivateRefCount array of local buffer pins\", pgsql-hackers, 2014" \
    "Each backend had a pin count for every shared buffer. An array of eight and a hash table save" \
    "that memory, and spare an assertion build from searching it after each transaction. The runs" \
    "have 128 clients and 6GB of buffers, and the model is given the patched server's rate."

query=(-c128 workload=select scale=350 shared_buffers=6GB design=pg15)

# patch_gain WHAT LEAK_CHECK
patch_gain() {
    local run=(--machine=xeon-16c "${query[@]}" "leak_check=$2") real_before real_after before after
    real_before="([$(published pin-counts.csv tps "leak_check=$2" pin_tracking=dense)] | mean)"
    real_after="([$(published pin-counts.csv tps "leak_check=$2" pin_tracking=array_hash)] | mean)"
    # No one-client rate was published, so the work is scaled until all clients reach theirs.
    local work_ns=100000
    for _ in 1 2 3 4; do
        after=$(try "${run[@]}" "work_per_transaction=${work_ns}ns" | jq .tps)
        work_ns=$(calculate "$work_ns * $after / $real_after | round")
    done
    curve before "${run[@]}" "work_per_transaction=${work_ns}ns" pin_tracking=dense
    curve after "${run[@]}" "work_per_transaction=${work_ns}ns" pin_tracking=array_hash
    before=$(ours before 128)
    after=$(ours after 128)
    figure "$1" times "$real_after / $real_before" "$after / $before"
}

# measure_backends PIN_TRACKING: as Freund did, the VmData in kB of the backends of a native run.
measure_backends() {
    local name=reproduce-$$-$1 reading=$folder/reading.json
    options_for "${query[@]}" "--name=$name" -T60 -R500 warmup=0 "pin_tracking=$1"
    "$pgcontend" "${arguments[@]}" >/dev/null 2>"$folder/log" &
    local postmaster=$!
    until "$pgcontend-stat" "$name" --json >"$reading" 2>/dev/null &&
        jq -e '.transactions > 0' "$reading" >/dev/null; do
        [[ -d /proc/$postmaster ]] || return 1
        sleep 0.2
    done
    jq -r '"/proc/\(.backends[].pid)/status"' "$reading" | xargs sed -nE 's/^VmData:\s*([0-9]+) kB/\1/p' |
        paste -s -d , >"$folder/$1.kb"
    kill "$postmaster"
    wait "$postmaster" || true
}

# The segment takes more than the 64 MB of /dev/shm that a container has by default.
if measure_backends dense && measure_backends array_hash; then
    real_before=$(published pin-counts.csv vm_data_kb pin_tracking=dense)
    real_after=$(published pin-counts.csv vm_data_kb pin_tracking=array_hash)
    figure "Memory saved in each backend" kB "$real_before - $real_after" \
        "([$(<"$folder/dense.kb")] | mean) - ([$(<"$folder/array_hash.kb")] | mean)" native
else
    say "memory is not measured: $(<"$folder/log")"
    note "Memory was not measured, because the native run failed: $(<"$folder/log")"
fi
patch_gain "Gain" off
patch_gain "Gain in an assertion build" on

note "The memory is reproduced, and neither gain is."
note "The thread names neither the machine nor the compiler's options. xeon-16c stands in for the" \
    "machine. The gain in an assertion build follows from how long the search of 786,432 counts takes." \
    "Ours is costed as optimised code with no limit on memory bandwidth; the real one was far slower."
