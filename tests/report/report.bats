#!/usr/bin/env bats

# shellcheck source=tests/report/results.bash
source "$BATS_TEST_DIRNAME/results.bash"

draw() {
    pgcontend report "$@" -o "$page"
}

shows() {
    grep -qF -- "$1" "$page"
}

count_of() {
    grep -oF -- "$1" "$page" | wc -l
}

# The page's commands, as a reader would copy them.
commands() {
    sed -z 's|.*<pre>||; s|</pre>.*|\n|' "$page" |
        sed "s/&lt;/</g; s/&gt;/>/g; s/&quot;/\"/g; s/&apos;/'/g; s/&amp;/\&/g"
}

# refused STATUS MESSAGE FILE...
refused() {
    echo old >"$page"
    run draw "${@:3}"
    echo "$output"
    [ "$status" = "$1" ] && [[ $output == *"$2"* ]] && [ "$(cat "$page"*)" = old ]
}

@test "designs share a chart, with the published points of the one that has them" {
    draw star.json
    [ "$(count_of '>Throughput: star')" = 1 ]
    shows '>pg18<'
    shows '>pg17, published<'
    [ "$(count_of 'pg18, published')" = 0 ]
    shows 'Tomas Vondra'
    shows 'the measured server had shared_buffers = 8GB'
}

@test "published points stay off a curve that has no work, and off another size" {
    pgcontend run --machine epyc-96c --set workload=star -M prepared --set design=pg17 -c 1,2 --json >idle.json
    pgcontend run "${star[@]}" --set design=pg17 --set dimensions=5 -c 1,2 --json >>idle.json
    draw idle.json
    [ "$(count_of ', published')" = 0 ]
    shows 'set single_client_tps=21610'
    shows 'not SQL throughput'
}

@test "a user's measurements go on top in place of the published ones, or else stand alone" {
    draw star.json measured.csv
    shows '>pg17, measured<'
    [ "$(count_of ', published')" = 0 ]
    shows 'star: measured on PostgreSQL'
}

@test "a rate whose mark may separate thousands gets a warning" {
    printf '%s\n' 'machine;clients;tps' 'i5-4c;1;21.610' 'i5-4c;4;82.233' >unclear.csv
    draw unclear.csv 2>&1 | grep 'unclear.csv: .* separates thousands'
}

@test "a workload file's timed steps count as work, unless the results are too old to say" {
    draw odd-run.json
    [ "$(count_of 'not SQL throughput')" = 0 ]
    pgcontend run --workload "$odd_name.workload" -t 10 --csv >timed.csv
    draw timed.csv
    [ "$(count_of 'not SQL throughput')" = 0 ]
    jq -c 'del(.has_work)' odd-run.json >old.json
    draw old.json
    shows 'not SQL throughput unless'
}

@test "measured and modelled runs never share a chart" {
    pgcontend run --machine i5-4c -c 1,2 --json >modelled.json
    draw native.json modelled.json
    [ "$(count_of '>Throughput: select')" = 2 ]
}

@test "repeats give their mean and range, and max_connections that grew does not split a curve" {
    jq -c 'select(.clients == 1) | . as $run | (1, 2) as $seed | (150, 200) as $clients | $run |
        .clients = $clients | .settings += {clients: $clients, max_connections: $clients, seed: $seed} |
        .tps = $clients * $seed * 10' native.json >repeats.json
    draw repeats.json
    sed -i 's/<[^>]*>/|/g; s/||*/|/g' "$page"
    shows '|pg18|150|2|2,250|1,500 to 3,000|'
    shows '|pg18|200|2|3,000|2,000 to 4,000|'
    shows 'for seed in 1 2; do pgcontend run -c 150,200 -t 100'
}

@test "a sweep of max_locks_per_transaction shows the hit ratio" {
    "$source_dir/scripts/sweep.sh" --set workload=join --set partitions=40 --set warmup=0 -t 5 -r 2 \
        --vary max_locks_per_transaction=16,256 -o sweep.csv
    draw sweep.csv
    shows '>Fast-path hit ratio: join'
    shows '>max_locks_per_transaction=256, 1 client<'
}

@test "the page's commands make the same page again" {
    local results
    for results in star.json validation.json odd-run.json odd-advice.json odd-rehearsal.json; do
        draw $results
        commands | bash -e
        cmp "$page" report.html
    done
    [ ! -e ran ]
}

@test "a setting that is given at its default stays in the commands, and in a series of its own" {
    local shop=(--workload "$source_dir/conf/migrations/shop.workload" --machine i5-4c -T 0.02 --json)
    { pgcontend run "${shop[@]}" -R 0 && pgcontend run "${shop[@]}"; } >rates.json
    draw rates.json
    shows 'rate=unset'
    commands | bash -e
    cmp rates.json results.json
}

@test "a run's CSV keeps its notes" {
    pgcontend run --machine intel -c 1 --csv >guess.csv
    draw guess.csv
    shows 'has not been validated'
}

@test "a run's CSV draws the throughput, latency and time that its JSON does" {
    local options=("${star[@]}" --set design=pg17 -c "1,8,32")
    pgcontend run "${options[@]}" --json | jq -c 'del(.partitions)' >same.json
    pgcontend run "${options[@]}" --csv >same.csv
    pgcontend report same.json -o from-json.html
    draw same.csv
    cmp "$page" from-json.html
}

@test "validate's CSV gives the errors that validate does" {
    pgcontend validate measured.csv --csv >validation.csv
    draw validation.csv
    shows "$(printf '>%.1f%%<' "$(jq '100 * .error.other.median' validation.json)")"
    shows "$(printf '>%.1f%%<' "$(jq '100 * .what_if_error.other.p90' validation.json)")"
}

@test "files as people save them give the same page" {
    pgcontend report star.json -o clean.html
    { printf '\xef\xbb\xbfMy results\n\n' && jq . star.json; } | sed 's/$/\r/' >saved.json
    jq -s . star.json >array.json
    draw saved.json
    cmp "$page" clean.html
    draw array.json
    cmp "$page" clean.html

    pgcontend run "${star[@]}" -c 1,8 --csv >clean.csv
    pgcontend report clean.csv -o clean.html
    mlr --csv --ofs ';' put 'for (key, value in $*) { if (is_float(value)) { $[key] = ssub(string(value), ".", ",") } }' clean.csv |
        sed '1s/.*/\xef\xbb\xbfMy results\n\U&/; s/$/\r\n/' >saved.csv
    draw saved.csv
    cmp "$page" clean.html
}

@test "no name reaches gnuplot" {
    mkdir spy
    printf '#!/bin/sh\ntee -a scripts | %s "$@"\n' "$(command -v gnuplot)" >spy/gnuplot
    chmod +x spy/gnuplot
    PATH=$PWD/spy:$PATH draw odd-run.json odd-advice.json odd-rehearsal.json
    grep -q '^plot' scripts
    [ "$(grep -c '`\|touch\|img' scripts)" = 0 ]
    [ ! -e ran ]
}

@test "a reproduction states the gap" {
    jq -s '{format: 1, kind: "reproduction", title: "A thread", source: "A list", summary: "A run.",
        figures: [{what: "Gain", unit: "times", published: 8, ours: 10, engine: "model"}], results: .}' \
        star.json >reproduction.json
    draw reproduction.json
    shows '>+25.0%</td>'
    shows '<h3>star'
}

@test "a document is drawn as its kind says, whatever its keys" {
    jq -c '.remedies = [] | .migration = {}' native.json >extra.json
    draw extra.json
    shows '>Throughput: select'
    jq -c '.kind = "horoscope"' native.json >unknown.json
    refused 2 'unknown.json:1: kind is "horoscope", which this version cannot draw' unknown.json
}

@test "any wait is drawn under its type, and the least of many together" {
    jq -c '.waits = ([range(1; 10) | {"Event\(.)": {type: "Extension", share: (. / 100)}}] | add)' \
        native.json >waits.json
    draw waits.json
    shows '>Extension:Event9<'
    shows '>Extension:Event3<'
    [ "$(count_of 'Extension:Event2')" = 0 ]
    shows '>other waits<'
}

@test "an SVG file holds the first chart" {
    pgcontend report star.json -o chart.svg
    [[ $(head -n 1 chart.svg) == '<svg'* ]]
    grep -q '>Throughput: star' chart.svg
}

@test "a run that committed nothing still draws" {
    jq -c '.tps = 0 | .transactions = 0 | .duration_s = 0 | .latency_ms[] = 0' native.json >nothing.json
    draw nothing.json
    shows '>Throughput: select'
}

@test "what cannot be drawn is refused with its place, and the old page stays" {
    head -c -20 native.json >cut.json
    refused 2 'cut.json:2: the JSON that begins here is damaged' cut.json
    jq -c '.format = 2' native.json >newer.json
    refused 2 'newer.json:1: the format is 2' newer.json
    jq -c '.tps = "fast"' native.json >bad.json
    refused 2 'bad.json:1: tps is "fast"' bad.json
    : >empty.json
    refused 2 'empty.json is empty' empty.json
    pgcontend run -t 1 --set warmup=0 >run.txt
    refused 2 'with --json or --csv' run.txt
    refused 2 'cannot be the output' "$page"
    refused 2 'star.conf is not a result' "$source_dir/conf/star.conf"
    run pgcontend report native.json -o chart.png
    [ "$status" = 2 ] && [ ! -e chart.png ]
}

@test "an observed figure's name cannot add words to the page's command" {
    jq -c '.observed = [{figure: "tps; touch ran", observed: 1, modelled: 1, agrees: true}]' odd-advice.json >forged.json
    refused 2 'is none of tps' forged.json
}

@test "the page replaces an earlier page, but never results" {
    cd "$BATS_TEST_TMPDIR"
    cp "$OLDPWD/star.json" a.json
    cp a.json b.json
    run pgcontend report -o ./*.json
    [[ $status == 2 && $output == *'a.json exists and is not a report'* ]]
    cmp a.json b.json
    echo '<!DOCTYPE html>' >earlier
    pgcontend report a.json -o earlier
    grep -q '<svg' earlier
}

@test "a missing gnuplot is named" {
    run env PATH=/nonexistent "$PGCONTEND" report star.json -o "$page"
    [ "$status" = 1 ]
    [[ $output == *'cannot run gnuplot'*'install it'* ]]
    [ ! -e "$page" ]
}
