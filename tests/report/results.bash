# Results of every kind, made once for a file of tests, which run beside them.

source_dir=$BATS_TEST_DIRNAME/../..
# shellcheck disable=SC2016 # Nothing may expand it.
export odd_name='<img src=x onerror=alert(1)>&amp; `touch ran` "it'\''s" @{x}_%s $(touch ran)'
star=(--machine epyc-96c --set workload=star -M prepared --set single_client_tps=21610)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir bin
    ln -s "$PGCONTEND" bin/pgcontend
    export PATH=$PWD/bin:$PATH
    local design
    for design in pg17 pg18; do
        pgcontend run "${star[@]}" --set design=$design -c 1,8,32 --fastpath-sizes --json
    done >star.json
    pgcontend run -c 1,2 -t 100 --set warmup=0 --json >native.json
    head -n 1 "$source_dir/data/published.csv" >measured.csv
    grep -E 'star,1,10,,prepared.*,(1|8|16),[0-9]+,[01]$' "$source_dir/data/published.csv" >>measured.csv
    pgcontend validate measured.csv --json >validation.json
    make_odd_results
}

# The relation, its transaction, its clients and their file all have the odd name.
make_odd_results() {
    local quoted=\"${odd_name//\"/\"\"}\"
    cat >"$odd_name.workload" <<WORKLOAD
format 1
description $quoted
table $quoted pages=10
transaction $quoted
    compute time=5us
    lock $quoted
    read $quoted
group $quoted
    run $quoted
WORKLOAD
    printf 'format 1\nstart 10ms\ntransaction alter\n lock %s hold=50ms\n' "$quoted" >odd.migration
    local odd=(--workload "$odd_name.workload" --set fastpath=none --json)
    pgcontend run "${odd[@]}" --machine epyc-96c -c 1,32 >odd-run.json
    pgcontend advise "${odd[@]}" --machine xeon-16c -c 32 >odd-advice.json
    pgcontend rehearse "${odd[@]}" -c 4 -R 1000 --migration odd.migration >odd-rehearsal.json
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    export page=$BATS_TEST_TMPDIR/page.html
}
