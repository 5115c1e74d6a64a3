# shellcheck shell=bash
# The words in which the other files here describe an experiment. reproduce.sh sources them all.
# shellcheck disable=SC2016,SC2154 # jq expands its variables; reproduce.sh sets pgcontend and work.

# introduce TITLE SOURCE SENTENCE...
introduce() {
    say "$1"
    folder=$(mktemp -d -p "$work")
    touch "$folder"/{figures,notes,results}
    jq -n --arg title "$1" --arg source "$2" --arg summary "${*:3}" '$ARGS.named' >"$folder/heading"
}

# options_for WORD...: fills `arguments`. A word is an option of run, or a setting as KEY=VALUE.
options_for() {
    local word
    arguments=(run --json)
    for word; do
        if [[ $word != -* ]]; then arguments+=(--set); fi
        arguments+=("$word")
    done
}

# try WORD...: prints the JSON of runs. They speak only when they fail.
try() {
    options_for "$@"
    "$pgcontend" "${arguments[@]}" 2>"$folder/log" || { cat "$folder/log" >&2 && return 1; }
}

# curve NAME WORD...: runs that the report draws.
curve() {
    try "${@:2}" >"$folder/$1.json"
    cat "$folder/$1.json" >>"$folder/results"
}

# work_for TPS WORD...: the setting with which one client reaches that rate.
work_for() {
    try -c1 "single_client_tps=$1" "${@:2}" |
        jq -r '"work_per_transaction=" + .settings.work_per_transaction'
}

# ours NAME CLIENTS
ours() {
    jq -e --argjson clients "$2" 'select(.clients == $clients).tps' "$folder/$1.json"
}

# our_range NAME CLIENTS: over the placements of the OIDs.
our_range() {
    jq -er --argjson clients "$2" 'select(.clients == $clients).tps_range | map(round) | join(" to ")' \
        "$folder/$1.json"
}

# published FILE COLUMN [COLUMN=VALUE]...: that column of the rows that match, between commas.
published() {
    mlr -S --icsv --ojson cat "data/$1" | jq -er --arg column "$2" '
        reduce ($ARGS.positional[] | capture("(?<key>[^=]*)=(?<value>.*)")) as $wanted
            (.; map(select(.[$wanted.key] == $wanted.value)))
        | map(.[$column] | select(. != ""))
        | if length > 0 then join(",") else error("no published \($column) has \($ARGS.positional)") end
    ' --args "${@:3}"
}

# calculate EXPRESSION: in jq's arithmetic.
calculate() {
    jq -n "def mean: add / length; $1"
}

# figure WHAT UNIT PUBLISHED OURS [ENGINE]: the two values are expressions.
figure() {
    local values
    values=$(calculate "{published: ($3), ours: ($4)}")
    jq --arg what "$1" --arg unit "$2" --arg engine "${5:-model}" '$ARGS.named + .' \
        <<<"$values" >>"$folder/figures"
}

# compare_designs WHAT CLIENTS BEFORE AFTER...: runs `query` with the setting BEFORE, then with those of
# AFTER, as the curves `before` and `after`. Both are compared with the `rows` of published.csv that have
# those settings. `query` gains the work at which one unpatched client reaches its published rate.
compare_designs() {
    local clients alone real_before real_after our_before our_after
    clients=$(published published.csv clients "${rows[@]}" "$3")
    alone=$(published published.csv tps "${rows[@]}" "$3" clients=1)
    query+=("$(work_for "$alone" "${query[@]}" "$3")")
    curve before "-c$clients" "${query[@]}" "$3"
    curve after "-c$clients" "${query[@]}" "${@:4}"

    real_before=$(published published.csv tps "clients=$2" "${rows[@]}" "$3")
    real_after=$(published published.csv tps "clients=$2" "${rows[@]}" "${@:4}")
    our_before=$(ours before "$2")
    our_after=$(ours after "$2")
    figure "$1: unpatched" tps "$real_before" "$our_before"
    figure "$1: patched" tps "$real_after" "$our_after"
    figure "$1: gain" times "$real_after / $real_before" "$our_after / $our_before"
}

# note SENTENCE...
note() {
    jq -n --arg note "$*" '$note' >>"$folder/notes"
}

# conclude THREAD: prints the experiment in the form that "pgcontend report" reads.
conclude() {
    jq -c --arg command "scripts/reproduce.sh $1" --slurpfile figures "$folder/figures" \
        --slurpfile notes "$folder/notes" --slurpfile results "$folder/results" \
        '{format: 1, kind: "reproduction"} + . + {$figures, $notes, $results, commands: [$command]}' \
        "$folder/heading"
}

# Reads what `conclude` printed.
print_figures() {
    jq -r '
        def shown: if . < 100 then . * 100 | round / 100 else round end;
        def gap: (.ours / .published - 1) * 1000 | round / 10 | if . > 0 then "+\(.)%" else "\(.)%" end;
        [.title, "published", "ours", "gap"],
        (.figures[] | ["  \(.what) (\(.unit))", (.published, .ours | shown), gap,
                       if .engine == "model" then "modelled" else "measured" end])
        | @tsv' | awk -F '\t' '{ printf "%-50s %9s %9s %7s%s\n", $1, $2, $3, $4, $5 ? "  " $5 : "" }'
}
