#!/usr/bin/env bats
# TOOLS is the folder of the built programs.

setup() {
    root=$BATS_TEST_DIRNAME/../..
    mkdir "$BATS_TEST_TMPDIR"/{bin,work}
    ln -s "$TOOLS"/pgcontend{,-stat} "$BATS_TEST_TMPDIR/bin"
    ln -s "$root/scripts/sweep.sh" "$BATS_TEST_TMPDIR/bin/pgcontend-sweep"
    PATH=$BATS_TEST_TMPDIR/bin:$PATH
    cd "$BATS_TEST_TMPDIR/work" || return
    touch my.conf epic.conf
}

# completes LINE WORDS: a tab at the end of LINE offers just these.
completes() {
    local offered
    offered=$("$BATS_TEST_DIRNAME/press-tab.sh" "$root/packaging/completion.bash" "$1" | sort | paste -s -d " ")
    echo "$1<tab> offers: $offered"
    [ "$offered" = "$2" ]
}

@test "commands" {
    completes 'pgcontend ca' 'calibrate capture'
    completes 'pgcontend help ru' run
    completes 'pgcontend --v' --version
    completes 'pgcontend nonsense --' ''
}

@test "the options are those of the command" {
    completes 'pgcontend run --cl' --clients
    completes 'pgcontend bench --' '--help --set --version'
    completes 'pgcontend run --json --mach' --machine
    completes 'pgcontend-stat --w' --watch
    completes 'pgcontend-sweep --v' '--vary --version'
    completes 'pgcontend-sweep --mach' --machine
    completes 'pgcontend-sweep --js' ''
}

@test "every setting is a key of --set" {
    completes 'pgcontend run --set ' "$(pgcontend settings --set seed=1 | sed 's/ = .*/=/' | sort | paste -s -d " ")"
    completes 'pgcontend run --set=lock_p' lock_partitions=
}

@test "a key's values are its words, or files, or nothing" {
    completes 'pgcontend run --set huge_pages=' 'off on try'
    completes 'pgcontend run --set ddl_mode=access' 'access_exclusive access_share'
    completes 'pgcontend spec --set=design=ne' next
    completes 'pgcontend run -M p' prepared
    completes 'pgcontend capture -M e' extended
    completes 'pgcontend run --set workload_file=m' my.conf
    completes 'pgcontend run --set rate=' ''
    completes 'pgcontend-sweep --vary design=pg17,ne' pg17,next
}

@test "machines, their files and their keys" {
    completes 'pgcontend run --machine ep' 'epic.conf epyc-96c'
    completes 'pgcontend machines xeon' 'xeon-16c xeon-36c'
    completes 'pgcontend advise --machine amd:vc' vcpus=
    completes 'pgcontend run --machine amd:vcpus=8,sockets' 8,sockets=
    completes 'pgcontend validate --machine-set validated=' 'off on'
    completes 'pgcontend-sweep --vary machine=amd,xeon-1' amd,xeon-16c
}

@test "files, only where one is taken" {
    completes 'pgcontend run m' my.conf
    completes 'pgcontend run --json m' my.conf
    completes 'pgcontend rehearse --migration=m' my.conf
    completes 'pgcontend-sweep -o m' my.conf
    completes 'pgcontend run -c m' ''
    completes 'pgcontend calibrate m' ''
}
