#!/usr/bin/env bats
# The tree keeps to its layers, and includes.py finds each way of breaking them in a small one.

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p docs tools {src,include/pgcontend}/{lwlock,lock}
    cp "$BATS_TEST_DIRNAME/../../docs/architecture.md" docs
    touch {src,include/pgcontend}/{lwlock,lock}/part.hpp
}

# finds FILE HEADER MESSAGE
finds() {
    echo "#include $2" >"$1"
    run "$BATS_TEST_DIRNAME/includes.py" .
    echo "$output"
    rm "$1"
    [ "$status" -eq 1 ]
    [[ $output == "$1"*"$3" ]]
}

@test "every include of the project keeps to the table of layers" {
    "$BATS_TEST_DIRNAME/includes.py" "$BATS_TEST_DIRNAME/../.."
}

@test "an include that points down the table is found" {
    finds src/lwlock/a.cpp '"pgcontend/lock/part.hpp"' 'lwlock may not use lock'
    finds include/pgcontend/lwlock/a.hpp '<pgcontend/lock/part.hpp>' 'lwlock may not use lock'
}

@test "an include of a private header is found" {
    finds src/lock/a.cpp '"../lwlock/part.hpp"' 'is private to lwlock'
    finds src/lock/a.cpp '"lwlock/part.hpp"' 'is private to lwlock'
    finds tools/a.cpp '"../src/lock/part.hpp"' 'is private to lock'
    finds include/pgcontend/lock/a.hpp '"../../../src/lock/part.hpp"' 'is private to lock'
}

@test "a layer that the table lacks is found" {
    mkdir src/wal
    finds src/wal/a.cpp '<vector>' 'wal is not in the table of layers'
}
