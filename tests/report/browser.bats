#!/usr/bin/env bats
# The page, as headless Chromium lays it out.

# shellcheck source=tests/report/results.bash
source "$BATS_TEST_DIRNAME/results.bash"

# inspect FILE...: draws them, and leaves inspect.js's findings in $findings.
inspect() {
    if ! command -v chromium >/dev/null; then
        [ "${CI:-}" != true ] || return
        skip "chromium is not on PATH"
    fi
    pgcontend report "$@" -o "$page"
    # The page forbids scripts. Without that, anything that a name had let in would run too.
    sed -i '/Content-Security-Policy/d' "$page"
    printf '<script src="data:text/javascript;base64,%s"></script>' \
        "$(base64 -w 0 "$BATS_TEST_DIRNAME/inspect.js")" >>"$page"

    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update "--window-size=1000,800"
        "--user-data-dir=$BATS_TEST_TMPDIR/profile")
    ((EUID != 0)) || flags+=(--no-sandbox)
    findings=$(env -u MALLOC_PERTURB_ timeout 120 chromium "${flags[@]}" --dump-dom "file://$page" 2>/dev/null 3>&- |
        sed -n 's/^findings //p')
    [ -n "$findings" ]
}

holds() {
    jq -e "$1" <<<"$findings"
}

@test "every kind of chart is laid out whole, says where its figures come from, and loads nothing" {
    inspect star.json native.json validation.json odd-advice.json odd-rehearsal.json
    local title
    for title in Throughput Latency 'Where the time goes' 'Heat across lock' 'Heat across buffer' \
        'Fast-path hit ratio' 'Predicted against real' Remedies "The migration's timeline"; do
        holds "any(.charts[].texts[]; startswith(\"$title\"))"
    done
    holds 'all(.charts[]; .width > 800 and any(.texts[]; test("measured|modelled"; "i")))'
    holds '[.charts[].clipped[]] | debug == []'
    holds '.requests == 0 and .repeated_ids == 0 and .broken_links == [] and (.scrolls_sideways | not)'
}

@test "long labels push nothing out of a chart, and keep the values that tell them apart" {
    local size long=$BATS_TEST_TMPDIR/long.json
    for size in 16 32; do
        "$PGCONTEND" run --machine "amd:vcpus=$size,sockets=2" -c 8 -t 20 --json --set workload=join \
            --set "partitions=$size" --set "max_locks_per_transaction=$size" \
            --set "max_files_per_process=$((size * 4))" --set "lock_partitions=$size"
    done >"$long"
    inspect "$long"
    holds '[.charts[].clipped[]] | debug == []'
    holds '.charts[0].texts | join(" ") | test("max_files_per_process=128")'
}

@test "a name with HTML, quotes and backquotes stays text" {
    inspect odd-run.json odd-advice.json odd-rehearsal.json --title "$odd_name"
    holds '.active_elements == 0 and .requests == 0'
    holds 'any(.cells[]; . == env.odd_name)'
    holds 'any(.charts[].texts[]; . == "Throughput: " + env.odd_name)'
}
