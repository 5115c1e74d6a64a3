#!/usr/bin/env bats
# The two quick threads, with the real program. CI also runs all four.
bats_require_minimum_version 1.5.0

setup() {
    reproduce=$BATS_TEST_DIRNAME/../../scripts/reproduce.sh
    reproduced=$BATS_TEST_DIRNAME/../docs/reproduced.py
    export TMPDIR="$BATS_TEST_TMPDIR/temporary files"
    mkdir "$TMPDIR" "$BATS_TEST_TMPDIR/here"
    cd "$BATS_TEST_TMPDIR/here" || return
}

# with_stand_in CODE: runs that before the real program.
with_stand_in() {
    printf '#!/usr/bin/env bash\n%s\nexec %q "$@"\n' "$1" "$PGCONTEND" >../pgcontend
    chmod +x ../pgcontend
    ln -s "$PGCONTEND-stat" ../pgcontend-stat
    PGCONTEND=../pgcontend
}

@test "a thread's figures stand beside the published ones, with the gap, in the terminal and the page" {
    run -0 --separate-stderr "$reproduce" indexes -o 'a page.html'
    read -r published ours gap basis < <(sed -n 's/.*Hashed fast path.*(tps)//p' <<<"$output")
    [ "$published $basis" = '302994 modelled' ]
    "$reproduced" indexes <<<"$output"
    [ "$(jq -n "$ours / 3029.94 - 100 - (${gap//[+%]/}) | fabs < 0.06")" = true ]
    grep -q '302,994 tps' 'a page.html'
    grep -q 'Rings: measured on PostgreSQL, from data/many-indexes.csv' 'a page.html'
    [ -z "$(ls -A "$TMPDIR")" ]

    run -1 "$reproduced" indexes <<<"${output/ $ours / $((ours + 1)) }"
}

@test "the backends' memory is measured, and no run outlives the script" {
    run -0 --separate-stderr "$reproduce" pins
    read -r published _ _ basis < <(sed -n 's/.*Memory saved.*(kB)//p' <<<"$output")
    [ "$published $basis" = '3016 measured' ]
    "$reproduced" pins <<<"$output"
    [ -s reproduction.html ]
    run ! compgen -G '/dev/shm/*reproduce-*'
}

@test "a failed run is explained, and leaves the last report as it was" {
    with_stand_in 'if [[ $* == *index_filtering* ]]; then echo "no luck" >&2 && exit 1; fi'
    echo old >reproduction.html
    run -1 "$reproduce" indexes
    [[ $output == *'no luck'* ]]
    [ "$(ls -A)/$(<reproduction.html)" = reproduction.html/old ]
    [ -z "$(ls -A "$TMPDIR")" ]
}

@test "bad usage is refused before any run" {
    with_stand_in 'touch ran'
    run -2 "$reproduce" locks
    [[ $output == *'partitions replacement indexes pins'* ]]
    run -2 "$reproduce" -o no/such/folder.html
    run -2 "$reproduce" --fast
    run -0 "$reproduce" --help
    [ ! -e ran ]
}
