#!/usr/bin/env bats
# The scripts around the build, in a copy of scripts/ whose outside programs are stand-ins.
# shellcheck disable=SC2016 # The stand-ins expand their own variables.

setup() {
    tree="$BATS_TEST_TMPDIR/a tree"
    mkdir -p "$tree/bin"
    cp -r "$BATS_TEST_DIRNAME/../../scripts" "$tree"
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$tree/bin:$PATH
    stand_in bin/dpkg-query 'echo installed'
    stand_in bin/apt-get 'echo "apt-get $*" >>calls'
    stand_in bin/sudo '"$@"'
    stand_in bin/ninja true
    stand_in bin/meson true
}

stand_in() {
    mkdir -p "$(dirname "$tree/$1")"
    printf '#!/usr/bin/env bash\n%s\n' "$2" >"$tree/$1"
    chmod +x "$tree/$1"
}

# meson_reports RESULT...: each pass of the tests has these results.
meson_reports() {
    printf '{"result": "%s"}\n' "$@" >results
    stand_in bin/meson '[[ $1 == test ]] || exit 0
        mkdir -p "$3/meson-logs" && cp results "$3/meson-logs/testlog.json"
        ! grep -q -e FAIL -e TIMEOUT results'
}

@test "quickstart gives its arguments to the join, and leaves apt alone when nothing is missing" {
    stand_in build/tools/pgcontend 'printf "%s|" "$@" >>calls'
    "$tree/scripts/quickstart.sh" -T 1
    [ "$(<calls)" = "run|$(realpath "$tree")/conf/join.conf|-T|1|" ]
}

@test "quickstart ends with a native run, the modelled collapse and its fix" {
    cp -r "$BATS_TEST_DIRNAME/../../conf" "$tree"
    stand_in build/tools/pgcontend 'exec "$PGCONTEND" "$@"'
    "$tree/scripts/quickstart.sh" >shown
    grep '^tps = .* (measured)$' shown
    read -r peak collapsed _ fixed < <(awk '$1 == 32 || $1 == 224 { print $2 }' shown | xargs)
    ((collapsed < peak && fixed > 5 * collapsed))
}

@test "quickstart leaves the tests of an existing build on, and builds only the programs" {
    stand_in build/tools/pgcontend true
    stand_in bin/meson 'echo "$*" >>calls'
    stand_in bin/ninja 'echo "$*" >targets'
    "$tree/scripts/quickstart.sh"
    [[ $(tail -n 1 calls) == setup*-Dtests=false* ]]
    touch "$tree/build/build.ninja"
    "$tree/scripts/quickstart.sh"
    [[ $(tail -n 1 calls) == *--reconfigure* && $(tail -n 1 calls) != *-Dtests* ]]
    [[ $(<targets) == *' tools/pgcontend tools/pgcontend-stat' ]]
}

@test "only missing packages are installed, by the name that this release has" {
    meson_reports OK
    stand_in bin/dpkg-query '[[ $4 == *catch2* || $4 == miller ]] || echo installed'
    for name in catch2 libcatch2-dev; do
        stand_in bin/apt-cache "[[ \$2 != $name ]] || echo '  Candidate: 3.4'"
        "$tree/scripts/test.sh"
        [[ $(tail -n 1 calls) == *"--no-install-recommends miller $name" ]]
    done
}

@test "the last line counts both passes" {
    meson_reports OK OK
    run "$tree/scripts/test.sh"
    [ "$status/${lines[-1]}" = '0/4 passed, 0 failed' ]
    meson_reports OK FAIL TIMEOUT SKIP
    run "$tree/scripts/test.sh"
    [ "$status/${lines[-1]}" = '1/2 passed, 4 failed, 2 skipped' ]
}

@test "a broken build fails, whatever an earlier run found" {
    meson_reports OK
    "$tree/scripts/test.sh"
    stand_in bin/ninja false
    run "$tree/scripts/test.sh"
    [ "$status/${lines[-1]}" = '1/0 passed, 2 failed' ]
}

@test "the benchmarks take turns, and their best times are compared" {
    stand_in bin/pg_config 'echo PostgreSQL 17.2'
    stand_in scripts/lockbench/run.sh 'echo postgres >>calls
        printf "operation,count,ns\nlock,2,100\nlatch_shared,1,20\n"'
    PG_CONFIG='' PGCONTEND=$BATS_TEST_DIRNAME/mock-pgcontend.sh \
        "$tree/scripts/bench-postgres.sh" --rounds 2 --set a=1 >table
    round='pgcontend bench --set design=pg17 --set a=1|postgres'
    [ "$(paste -s -d '|' calls)" = "$round|$round" ]
    [ "$(tail -n +3 table | xargs)" = 'lock 2 100.0 61.0 0.61 pin 1 - 10.0 - latch_shared 1 20.0 - -' ]
}

@test "the benchmark refuses a PostgreSQL that it cannot time" {
    stand_in bin/pg_config 'echo PostgreSQL 15.4'
    PG_CONFIG='' PGCONTEND=true run "$tree/scripts/bench-postgres.sh"
    [ "$status" = 2 ]
    [[ $output == *'15.4: set PG_CONFIG'* ]]
}
