#!/usr/bin/env bats
# --help, --version and the man pages. TOOLS is the folder of the built programs.

setup_file() {
    export root=$BATS_TEST_DIRNAME/../.. MANPATH=$BATS_FILE_TMPDIR PGCONTEND=$TOOLS/pgcontend
    "$root/packaging/man-pages.sh" "$MANPATH" /opt/share "$TOOLS"/pgcontend{,-stat} "$root/scripts/sweep.sh"
}

commands() {
    "$PGCONTEND" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# The page on one line, as a reader sees it.
page() {
    LC_ALL=C.UTF-8 MANWIDTH=2000 man --warnings "$1" 2>&1 | tr -s ' \n' ' '
}

# page_has NAME: each line of standard input is in that page.
page_has() {
    local text line count=0
    text=$(page "$1")
    [[ $text != *warning:* ]]
    while read -r line; do
        [[ $text == *"$line"* ]] || { echo "$1 lacks: $line" && return 1; }
        ((++count))
    done < <(tr -s ' ')
    ((count > 0))
}

# The options, their meanings and the examples in a help.
substance() {
    sed -nE '/^Options:/,$!d; s/(-.) \[ (--[^ ]+) \]/\1, \2/; s# (conf|data)/# /opt/share/pgcontend/\1/#g; /^ /p'
}

@test "the three programs give one version" {
    version=$("$PGCONTEND" --version)
    [[ $version == 'pgcontend '[0-9]* ]]
    [ "$("$TOOLS/pgcontend-stat" --version)" = "$version" ]
    [ "$("$root/scripts/sweep.sh" --version)" = "$version" ]
    [[ $(head -n 1 "$root/debian/changelog") == "pgcontend (${version#* })"* ]]
}

@test "help COMMAND is COMMAND --help" {
    [ "$("$PGCONTEND" help run)" = "$("$PGCONTEND" run --help)" ]
    [ "$("$PGCONTEND" help help)" = "$("$PGCONTEND" --help)" ]
    run "$PGCONTEND" help rnu
    [[ $status == 2 && $output == *'did you mean "run"'* ]]
}

@test "examples name the files of an installed tree, wherever it is" {
    tree="$BATS_TEST_TMPDIR/Ann's tree"
    mkdir -p "$tree"/{bin,share/pgcontend}
    cp "$PGCONTEND" "$tree/bin"
    cp -r "$root/conf" "$tree/share/pgcontend"
    cd "$BATS_TEST_TMPDIR"
    ln -s "$tree/bin/pgcontend" .
    PATH=$PWD:$PATH
    pgcontend spec --help | grep -m 1 '^  pgcontend' | bash | diff - "$root/conf/specs/upgrade.out"
}

@test "each command's page has its options and examples" {
    for command in $(commands); do
        "$PGCONTEND" "$command" --help | substance | page_has "pgcontend-$command"
    done
    "$TOOLS/pgcontend-stat" --help | substance | page_has pgcontend-stat
    "$root/scripts/sweep.sh" --help | substance | sed s/sweep.sh/pgcontend-sweep/ | page_has pgcontend-sweep
}

@test "pgcontend(1) leads to every command" {
    commands | sed 's/.*/pgcontend-&(1)/' | page_has pgcontend
}

@test "pgcontend.conf(5) has every setting and machine key" {
    { "$PGCONTEND" settings && "$PGCONTEND" machines --keys; } | grep '^ ' | page_has pgcontend.conf
}
