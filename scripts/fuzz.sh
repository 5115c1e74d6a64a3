#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]]: builds the libFuzzer targets of tests/fuzz and runs them all at
# once, for 600 seconds by default; 0 runs each on its corpus only. Corpora, logs and failing inputs
# are kept in build-fuzz.
set -euo pipefail
shopt -s nullglob
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"
cd "$root"

# The parsers and what they call. Each target links what it needs of these.
sources=(
    src/{catalog,config,sql,workload,workload/file}/*.cpp src/engine/model/{instance,machine*}.cpp
    src/observe/recording.cpp src/output/{field,json}.cpp src/study/diagnose/samples_file.cpp
    src/study/rehearse/migration.cpp src/study/spec/{bounds,parse_*,tokens,visibility}.cpp
)

# The seeds of each tests/fuzz/NAME.cpp.
declare -A targets=(
    [csv]='tests/fuzz/seeds/*.csv'
    [machine]='conf/machines/*.conf'
    [migration]='conf/migrations/*.migration'
    [psql]='tests/fuzz/seeds/*.psql conf/migrations/*.sql'
    [samples]='tests/fuzz/seeds/samples.json tests/fuzz/seeds/*.sql'
    [script]='tests/fuzz/seeds/*.sql'
    [settings]='conf/*.conf tests/fuzz/seeds/*.conf'
    [spec]='conf/*/*.spec tests/fuzz/seeds/*.spec'
    [workload]='conf/*.workload'
)

seconds=${1:-600}
names=("${@:2}")
((${#names[@]})) || names=("${!targets[@]}")
for name in "${names[@]}"; do
    if [[ ! $seconds =~ ^(0|[1-9][0-9]*)$ || ! ${targets[$name]:-} ]]; then
        say "usage: fuzz.sh [SECONDS [TARGET...]], where the targets are: ${!targets[*]}"
        exit 2
    fi
done
install_packages clang-22 libclang-rt-22-dev

out=build-fuzz
mkdir -p "$out"

# shellcheck disable=SC2016 # Ninja expands the variables.
build_rules() {
    local name source
    echo 'flags = -O1 -gline-tables-only -ffunction-sections -fno-sanitize-recover=all' \
        '-fsanitize=fuzzer,address,undefined,float-cast-overflow'
    printf '%s\n' 'rule compile' '  depfile = $out.d' \
        '  command = clang++-22 -std=c++20 $flags -D_GLIBCXX_ASSERTIONS -I../include -I. -MD -MF $out.d -c $in -o $out' \
        'rule archive' '  command = rm -f $out && ar qcs $out $in' 'rule link' \
        '  command = clang++-22 $flags -Wl,--gc-sections $in -lfmt -lcsv -licuuc -lpg_query -o $out'
    for source in "${sources[@]}" tests/fuzz/*.cpp; do
        echo "build $source.o: compile ../$source"
    done
    echo "build parsers.a: archive ${sources[*]/%/.o}"
    for name in "${!targets[@]}"; do
        echo "build $name: link tests/fuzz/target.cpp.o tests/fuzz/$name.cpp.o parsers.a"
    done
}

fuzz() {
    local name=$1 status=0 limit=-max_total_time=$seconds TIMEFORMAT='cpu_seconds: %0U %0S'
    ((seconds > 0)) || limit=-runs=0
    mkdir -p "$out/$name.corpus"
    # shellcheck disable=SC2086 # The list holds patterns.
    cp ${targets[$name]} "$out/$name.corpus"
    { time nice -n 10 "$out/$name" "$out/$name.corpus" "$limit" -max_len=4096 \
        -timeout=120 -print_final_stats=1 -artifact_prefix="$out/$name."; } &>"$out/$name.log" ||
        status=$?
    awk -v name="$name" '/^stat::number_of_executed_units/ { runs = $2 } /^cpu_seconds/ { cpu = $2 + $3 }
        END { printf "%-9s %9d inputs in %d s of CPU\n", name, runs, cpu }' "$out/$name.log"
    ((status == 0)) || say "$name found something; see $out/$name.log"
    return "$status"
}

# The machine target reads only files, so it does without the built-in machines.
[[ -f $out/built_in_machines.hpp ]] ||
    sed 's/@MACHINES@/{"none", ""}/' src/engine/model/built_in_machines.hpp.in >"$out/built_in_machines.hpp"
build_rules >"$out/build.ninja"
ninja -C "$out" -j "$(nproc)" "${names[@]}"

pids=()
for name in "${names[@]}"; do
    fuzz "$name" &
    pids+=($!)
done
status=0
for pid in "${pids[@]}"; do wait "$pid" || status=1; done
exit "$status"
