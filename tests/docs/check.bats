#!/usr/bin/env bats
# Each of check.py's checks passes on a sound manual, and finds the faults planted in one.
# shellcheck disable=SC2016 # The backticks and dollars are Markdown's.

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir conf docs scripts tests
    echo 'workload = join' >conf/join.conf
    echo 'case $1 in --fast) ;; esac' >scripts/tool.sh
    echo "test('quick', quick)" >tests/meson.build
}

readme() {
    printf '%s\n' "$@" >README.md
}

check() {
    run "$BATS_TEST_DIRNAME/check.py" --root . --programs "$PROGRAMS" "$@"
    echo "$output"
}

passes() {
    check "$@"
    [ "$status" -eq 0 ]
}

# finds CHECK MESSAGE...
finds() {
    check "$1"
    [ "$status" -eq 1 ]
    local message
    for message in "${@:2}"; do [[ $output == *"$message"* ]] || return 1; done
}

@test "links must lead to a file and a heading, and to every page" {
    printf '%s\n' '# The `a_b` key, twice?' '## Again' '## Again' >docs/a.md
    readme '# Top' '[a](docs/a.md#the-a_b-key-twice) [b](docs/a.md#again-1) [c](#top)' \
        '[d](https://example.org/none) `[e](none.md)`'
    passes links

    touch docs/lost.md
    readme '[a](docs/a.md#again-2)' '' '![b](none.svg) <img src="gone.svg"> [c](..)'
    finds links 'README.md:1: the link docs/a.md#again-2 leads to no heading' \
        'README.md:3: the link none.svg leads to no file' 'gone.svg leads to no file' \
        '.. leads to no file' 'docs/lost.md:1: no other page links'
}

@test "names that exist pass, as do other programs' and those marked as not ours" {
    readme '`--json`, `design = pg17`, `cycle_ns = 1`, `conf/join.conf`, `conf/NAME.conf`,' \
        '`psql --tuples-only`, `scripts/tool.sh --fast`, `meson test -C build quick`,' \
        '`pgcontend help run`, `pgcontend-run(1)`, `pgcontend-stat(1)`,' \
        '`pgcontend run --set KEY=VALUE | jq --raw-output`, `work_mem = 4` and `--prefix`.' '' \
        '<!-- not ours: work_mem, --prefix -->'
    passes names
}

@test "a name that does not exist is found in prose, in a table and in an example that is not run" {
    readme '`--jsn`, `desing = pg17`, `design = pg12`, `pgcontend walk` and `scripts/gone.sh`' '' \
        '| a |' '|---|' '| `pgcontend spec --brief` |' '' \
        '<!-- not run: slow -->' '```sh' \
        'for n in 1; do X=1 pgcontend run conf/gone.conf --set scales=1 --sede 1; done' \
        'pgcontend-stat --lock; pgcontend-walk; scripts/tool.sh --slow' \
        'pgcontend run --machine amd:vcpus=2,socket=1 --vary fastpath=none,nine' \
        'meson test -C build slow' '```' '```ini' 'client = 1' '```' \
        '`pgcontend help jump`, `pgcontend-hop(1)`'
    finds names 'nothing has the option --jsn' 'no setting desing' 'design cannot be pg12' \
        'no command pgcontend walk' 'no file scripts/gone.sh' \
        'README.md:5: pgcontend spec has no option --brief' 'no file conf/gone.conf' \
        'no setting scales' 'pgcontend run has no option --sede' 'no command pgcontend-walk' \
        'pgcontend-stat has no option --lock' 'tool.sh has no option --slow' 'no setting socket' \
        'fastpath cannot be nine' 'no test slow' 'no setting client' \
        'no command pgcontend jump' 'no command pgcontend-hop'
}

@test "a command or option that no page has is found" {
    readme '`pgcontend run --json -c 1`, and --csv outside code'
    finds coverage 'no page has the command pgcontend spec' 'no page has --csv, of pgcontend run'
    [[ $output != *'command pgcontend run'* && $output != *--json* && $output != *--clients* ]]
}

@test "a file in conf that does not run is found, and so is a bad alternative in its comments" {
    readme
    passes conf

    mkdir conf/machines
    echo '#partitons = 1' >>conf/join.conf
    printf '%s\n' 'workload = dump' 'tables = 30000' >conf/full.conf
    for file in machines/a.conf a.workload a.spec a.migration a.csv a.txt; do
        echo wrong >"conf/$file"
    done
    finds conf 'conf/join.conf: exited with 2' 'full.conf: committed nothing' 'a.txt: is of a kind' \
        conf/{machines/a.conf,a.workload,a.spec,a.migration,a.csv}': exited with 2'
}

@test "a page's examples share a shell and their files, and leave the tree alone" {
    readme '<!-- file: my.conf -->' '```ini' 'clients = 3' '```' \
        '```sh' 'file=my.conf; rm conf/join.conf' '```' \
        '```console' '$ pgcontend settings $file |' '    grep ^clients' 'clients = 3' '```'
    passes examples
    [[ -f conf/join.conf && ! -e my.conf ]]
}

@test "an example that fails is found on any page, also in a pipeline or in the background" {
    readme '```sh' 'pgcontend run --set scale=0' 'true' '```'
    printf '%s\n' '' '```console' '$ true' '$ false | cat' '```' >docs/pipe.md
    printf '%s\n' '```console' '$ false &' '```' >docs/background.md
    printf '%s\n' '1. Do' '   ```bash' '   exit 3' '   ```' >docs/list.md
    finds examples 'README.md:2: the example exited with 2' 'scale' 'pipe.md:4: the example exited' \
        'background.md:2: the example exited' 'list.md:3: the example exited with 3'
}

@test "shown output must be the real output, but for elisions" {
    readme '```console' '$ seq 8 12' '8' '...' '11' '1...' '$ seq 2' '...' '1' '2' '...' '```'
    passes examples

    local page=0 shown
    for shown in '1 2 4' '1 2' '2 3' '1 2 3 4' '... 3 ... 2' '1...3'; do
        page=$((page + 1))
        # shellcheck disable=SC2086 # A line for each word.
        printf '%s\n' '```console' '$ seq 3' $shown '```' >"docs/$page.md"
    done
    finds examples docs/{1..6}'.md:2: the page shows other output'
}

@test "where figures vary, the words must still agree" {
    readme '<!-- figures vary: measured -->' '```console' '$ echo "tps =  12.5 ##"' 'tps = 9 ####' '```'
    passes examples
    sed -i 's/^tps/rate/' README.md
    finds examples 'other output'
}

@test "an example that is marked as failing must fail in that way" {
    readme '<!-- exit status: 2 -->' '```console' '$ pgcontend walk' '...unknown command...' '```'
    passes examples
    printf '%s\n' '<!-- exit status: 2 -->' '```sh' 'true' '```' >docs/a.md
    printf '%s\n' '<!-- exit status: 2 -->' '```sh' 'false' '```' >docs/b.md
    finds examples 'a.md:3: the example succeeded' 'b.md:3: the example exited with 1'
}

@test "an example escapes running only by a mark with a reason" {
    readme '<!-- not run: it builds -->' '```sh' 'meson setup build' '```'
    passes examples

    sed 1d README.md >docs/unmarked.md
    printf '%s\n' '<!-- not run -->' '```sh' 'true' '```' >docs/bare.md
    printf '%s\n' '<!-- not run: slow -->' '' 'Text.' >docs/stray.md
    printf '%s\n' '```' 'pgcontend run' '```' >docs/unlabelled.md
    finds examples 'uses meson needs the mark' 'bare.md:1: "not run" needs a colon' \
        'no code block follows' 'unlabelled.md:1: commands go in an sh block'
}

@test "an example that hangs is stopped" {
    readme '```sh' 'sleep 1000' '```'
    PGCONTEND_DOCS_TIME_LIMIT=0.5 finds examples 'the example ran out of time'
}

@test "examples that need a server run only under the server check, and only on a throwaway one" {
    readme '<!-- needs PostgreSQL -->' '```sh' 'false' '```'
    passes examples
    PGHOST=$PWD/pgcontend-postgres.none finds server 'the example exited with 1'
    PGHOST=$PWD check server
    [[ $status -eq 2 && $output == *with-postgres.sh* ]]
}
