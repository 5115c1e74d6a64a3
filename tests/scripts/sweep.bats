#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # A test may change `grid` for itself.

setup() {
    sweep=$BATS_TEST_DIRNAME/../../scripts/sweep.sh
    export PGCONTEND=$BATS_TEST_DIRNAME/mock-pgcontend.sh
    mkdir "$BATS_TEST_TMPDIR/a folder"
    cd "$BATS_TEST_TMPDIR/a folder" || return
    echo 'workload = join' >'my join.conf'
    grid=('my join.conf' -r 2 --vary 'design=pg17,pg18')
}

# The values of some columns, as "a:b a:b ...".
column() {
    mlr -S --icsv --onidx --ofs : cut -o -f "$1" sweep.csv | paste -s -d ' '
}

grid_is_complete() {
    [ "$(column run,design,seed,tps)" = '1:pg17:1:100 2:pg18:1:100 3:pg18:2:100 4:pg17:2:100' ]
}

summary() {
    "$sweep" "$@" 2>/dev/null | tail -n 1 | tr -s ' ' | sed 's/ $//'
}

# Starts the grid as a terminal would, in a process group of its own, and waits for its third run.
start_and_hang() {
    mkfifo hanging never stopped
    exec 5<>hanging 6<>stopped
    echo 3 >hang_at
    set -m
    env --default-signal=INT "$sweep" "${grid[@]}" 2>/dev/null 3>&- &
    pid=$!
    set +m
    read -r -t 60 -u 5
}

@test "every combination runs at every client count" {
    "$sweep" -r1 --clients=1,8 --vary a=1,2 --vary 'B = x, y' -T 2 -M prepared 'my join.conf'
    [ "$(column clients,a,b)" = '1:1:x 1:1:y 1:2:x 1:2:y 8:1:x 8:1:y 8:2:x 8:2:y' ]
    [ "$(tail -n 1 calls)" = \
        'run my join.conf -T 2 -M prepared --set a=2 --set b=y -c 8 --seed 1 --csv' ]
}

@test "repeats are interleaved, and the variants take turns to go first" {
    "$sweep" "${grid[@]}"
    grid_is_complete
}

@test "values stay text" {
    # shellcheck disable=SC2016 # It must not be expanded.
    "$sweep" -r 1 --vary 'a=010,1e3,1.50,say "$(x)"=\1*'
    # shellcheck disable=SC2016
    [ "$(column a)" = '010 1e3 1.50 say "$(x)"=\1*' ]
}

@test "a column that only some runs have is empty in the others" {
    "$sweep" -r 2 --vary waits=off,on
    [ "$(column run,LockManager)" = '1: 2:7 3:7 4:' ]
}

# Ratios 1.1, 1.2 and 1.3: their logarithms have mean 0.179999 and standard error 0.048238,
# and the tables give t = 4.3027 for 2 degrees of freedom.
@test "the interval is Student's, on the logarithms of ratios paired by repeat" {
    [ "$(summary -r 3 --vary tps=100/200/400,110/240/520)" = \
        '1 tps=110/240/520 3 290.0 1.1972 0.9728..1.4734 no detectable difference' ]
}

# Ratios 1.01 and 1.02, three times each: mean 0.014876, standard error 0.002203, t = 2.5706.
@test "a small steady gain is found through large drift" {
    [ "$(summary -r 6 --vary tps=100/200,101/204)" = '1 tps=101/204 6 152.5 1.0150 1.0093..1.0208 faster' ]
}

@test "the summary claims no more than the runs show" {
    [[ $(summary -o a.csv -r 2 --vary tps=100,50) == *'0.5000 0.5000..0.5000 slower' ]]
    [[ $(summary -o b.csv -r 2 --vary a=1,2) == *'no detectable difference' ]]
    [[ $(summary -o c.csv -r 1 --vary tps=100,200) == *'2.0000 - one repeat gives no interval' ]]
    [[ $(summary -o d.csv -r 2 --vary tps=0,200) == *'- - a run committed nothing' ]]
    [[ $(summary -o e.csv -r 1) == '1 base 1 100.0 - - baseline' ]]
}

@test "Ctrl-C records no partial run, and the sweep resumes" {
    start_and_hang
    kill -INT -- "-$pid"
    wait "$pid" || status=$?
    [ "$status" = 130 ]
    [ "$(column run)" = '1 2' ]
    "$sweep" "${grid[@]}"
    grid_is_complete
    [ "$(wc -l <calls)" = 5 ]
}

@test "kill -9 stops the run too, and the sweep resumes" {
    start_and_hang
    kill -KILL "$pid"
    read -r -t 60 -u 6
    "$sweep" "${grid[@]}"
    grid_is_complete
}

@test "two sweeps cannot write one file" {
    start_and_hang
    run "$sweep" "${grid[@]}"
    kill "$pid"
    wait "$pid" || true
    [ "$status" = 2 ]
    [[ $output == *'another sweep'* ]]
}

@test "a row cut short is run again, even if it looks whole" {
    "$sweep" "${grid[@]}"
    for bytes in 1 2 20; do
        truncate -s "-$bytes" sweep.csv
        "$sweep" "${grid[@]}"
        grid_is_complete
    done
    [ "$(wc -l <calls)" = 7 ]
}

@test "a failed run exits 1 and keeps the rows before it" {
    echo 2 >fail_at
    run "$sweep" "${grid[@]}"
    [ "$status" = 1 ]
    [ "$(column run)" = 1 ]
    "$sweep" "${grid[@]}"
    grid_is_complete
}

@test "more repeats extend a sweep, even one saved with a BOM and CRLF" {
    "$sweep" "${grid[@]}" -r 1
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' sweep.csv
    "$sweep" "${grid[@]}"
    grid_is_complete
    [ "$(wc -l <calls)" = 4 ]
}

@test "a different sweep or a foreign file is refused and left as it was" {
    refused() {
        cp sweep.csv before
        run "$sweep" "${grid[@]}" -r 1 --workload steps "$@"
        [ "$status" = 2 ]
        cmp sweep.csv before
    }
    echo one >steps
    "$sweep" "${grid[@]}" -r 1 --workload steps
    printf 'cut short' >>sweep.csv
    refused -c 2
    refused -T 5
    refused --seed 9
    refused --vary a=1
    echo two >steps && refused
    echo one >steps && echo 'partitions = 5' >>'my join.conf' && refused
    printf 'name,age\nx,1' >sweep.csv && refused
}

@test "a change to the workload file that CONF names is a different sweep" {
    mkdir conf
    for line in 'workload_file = my steps # mine' $'Workload_File \'my steps\'\r'; do
        rm -f sweep.csv
        echo "$line" >conf/a.conf
        echo one >'conf/my steps'
        "$sweep" conf/a.conf -r 1
        "$sweep" conf/a.conf -r 2
        echo two >'conf/my steps'
        run "$sweep" conf/a.conf -r 3
        [[ $status == 2 && $output == *'a different sweep'* ]]
    done
}

@test "a piped workload is refused, since it could serve only one run" {
    run "$sweep" --workload <(echo one)
    [[ $status == 2 && $output == *'save the pipe'* ]]
}

@test "bad input exits 2, measures nothing and leaves no file" {
    while read -ra arguments; do
        run "$sweep" "${arguments[@]}"
        echo "${arguments[*]}: $output"
        [ "$status" = 2 ]
        [ "$(ls)" = 'my join.conf' ]
    done <<CASES
missing.conf
-c 0
-c 1,,2
-c 1,
-c 2,2
-c
-r 0
-r 1001
-r 1+1
--seed -1
--json
--vary design
--vary design=
--vary design=pg17,bad
--vary clients=1,2
--vary a=1 --vary A=2
--vary protocol=simple,prepared -M simple
--vary a=$(seq -s , 40) --vary b=$(seq -s , 40)
-r 1000 -c $(seq -s , 101)
--set a=bad
-o no/such/folder.csv
-o .
CASES
}

@test "an option for other output is refused by name, and does not swallow the next" {
    for flag in --brief --fastpath-sizes; do
        run "$sweep" "$flag" -T 2
        [[ $status == 2 && $output == *"leave out $flag"* ]]
    done
    run "$sweep" --bogus -o out.csv
    [[ $status == 2 && $output == *'--bogus is unknown'* ]]
}

@test "an installed sweep is one file, and finds the program beside itself" {
    mkdir bin
    "$BATS_TEST_DIRNAME/../../packaging/join-script.sh" "$sweep" bin/pgcontend-sweep /dev/null
    cp "$PGCONTEND" bin/pgcontend
    PGCONTEND='' bin/pgcontend-sweep "${grid[@]}"
    grid_is_complete
}

@test "a run that says it was interrupted is not a row" {
    run "$sweep" --set signalled=on
    [ "$status" = 1 ]
    [ ! -e sweep.csv ]
}

@test "the trial of a counted run is counted too, since a run cannot have both lengths" {
    "$sweep" -r 1 -o a.csv -t 50
    "$sweep" -r 1 -o b.csv --set transactions=50
    "$sweep" -r 1 -o c.csv --vary transactions=50
    [ "$(grep -c -e ' -t 1 ' calls)" = 3 ]
}

@test "modelled runs overlap, and the CSV does not depend on which ends first" {
    "$sweep" "${grid[@]}" --machine amd -j 1 -o in-turn.csv
    rm calls
    echo 1 >overtaken_at
    run "$sweep" "${grid[@]}" --machine amd -j 2
    [[ $(grep '^.4/4' <<<"$output") == *'repeat 1'* && $output == *modelled_tps* ]]
    grid_is_complete
    cmp in-turn.csv sweep.csv
}

@test "a modelled sweep resumes after a failure or a signal, and repeats no finished run" {
    grid+=(--machine amd -j 1)
    echo 2 >fail_at
    run "$sweep" "${grid[@]}"
    [[ $status == 1 && $(column run) == 1 ]]
    start_and_hang
    kill -KILL "$pid"
    read -r -t 60 -u 6
    "$sweep" "${grid[@]}" -j 2
    grid_is_complete
    [ "$(wc -l <calls)" = 6 ]
}

@test "machines can be varied, with their changes, and their files are part of the sweep" {
    echo 'sockets = 1' >my.conf
    machines=(-r 1 --vary 'machine=my.conf:vcpus=8,sockets=2,arm')
    "$sweep" "${machines[@]}"
    [ "$(column engine,machine)" = 'model:my.conf:vcpus=8,sockets=2 model:arm' ]
    echo 'sockets = 4' >my.conf
    run "$sweep" "${machines[@]}"
    [[ $status == 2 && $output == *'a different sweep'* ]]
}

# Each host is a folder, and `logins` lists those that were asked for.
mock_ssh() {
    mkdir -p bin hosts/{one,two}
    cat >bin/ssh <<'SSH'
#!/usr/bin/env bash
host=$1
shift
if [[ $1 == -- ]]; then shift; fi
echo "$host" >>"$MOCK_FOLDER/logins"
cd "$MOCK_FOLDER/hosts/$host" || exit 255
exec sh -c "$*"
SSH
    chmod +x bin/ssh
    export MOCK_FOLDER=$PWD PATH=$PWD/bin:$PATH
}

@test "the named hosts and no others get the files, give the same CSV and are left clean" {
    mock_ssh
    mkdir "it's"
    echo 'workload_file = steps.txt' >"it's/a.conf"
    touch "it's/steps.txt" "it's/my machine"
    grid=("it's/a.conf" "${grid[@]:1}" --machine "$PWD/it's/my machine:vcpus=2,sockets=2")
    "$sweep" "${grid[@]}" -o here.csv
    PARALLEL='-S three' "$sweep" "${grid[@]}" --hosts 1/one,1/two,1/:
    cmp here.csv sweep.csv
    # On each, at least one run beside the copy, its check and its removal.
    [ "$(sort logins | uniq -c | awk '{ print $2, ($1 > 3) }' | paste -s -d ' ')" = 'one 1 two 1' ]
    [ -z "$(find hosts -mindepth 2)$(find . -name '*.sweep-*')" ]
}

@test "hosts that are not plain logins, or cannot be reached, run nothing" {
    mock_ssh
    for hosts in .. - @group '-oProxyCommand=x' 'ssh one' one,one 0/one; do
        run "$sweep" --machine amd --hosts "$hosts"
        [ "$status" = 2 ]
    done
    echo "include_if_exists 'more.conf'" >a.conf
    run "$sweep" a.conf --machine amd --hosts one
    [[ $status == 2 && $output == *'cannot copy the files'* ]]
    run "$sweep" --hosts one
    [[ $status == 2 && ! -e logins ]]
    run "$sweep" --machine amd --hosts one,absent
    [[ $status == 1 && ! -e calls && ! -e sweep.csv && -z $(ls -A hosts/one) ]]
}

@test "two builds can be compared, and each is part of the sweep" {
    cp "$PGCONTEND" a && cp "$PGCONTEND" b
    "$sweep" -r 1 --vary program=./a,./b
    [ "$(column program)" = './a ./b' ]
    [[ $(<calls) != *program* ]]
    echo '# changed' >>b
    run "$sweep" -r 1 --vary program=./a,./b
    [[ $status == 2 && $output == *'a different sweep'* ]]
}
