#!/usr/bin/env bash
# fuzz.sh [SECONDS [TARGET...]]: builds the libFuzzer targets of tests/fuzz and runs them all at
# once, for 600 seconds by default; 0 runs each on its corpus only. Corpora, logs and failing inputs
# are kept in build-fuzz.
set -euo pipefail
shopt -s nullglob
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"
cd "$root"

values='src/config/text_file.cpp src/config/words.cpp src/config/values.cpp'
tables="$values src/config/conf_file.cpp src/config/key_table.cpp src/config/value_type.cpp"
workloads="$values src/workload/workload.cpp src/workload/mix.cpp src/workload/file/*.cpp"

# For tests/fuzz/NAME.cpp, [NAME]='THE SOURCES IT NEEDS | ITS SEEDS'.
declare -A targets=(
    [csv]="$values src/config/csv.cpp src/config/decimal_marks.cpp | tests/fuzz/seeds/*.csv"
    [machine]="$tables src/engine/model/instance.cpp src/engine/model/machine*.cpp | conf/machines/*.conf"
    [migration]="$workloads src/study/rehearse/migration.cpp | conf/migrations/*.migration"
    [psql]="$values src/sql/migration_files.cpp src/sql/psql.cpp src/sql/row_bounds.cpp src/sql/statement.cpp src/sql/token.cpp | tests/fuzz/seeds/*.psql conf/migrations/*.sql"
    [samples]="$values src/catalog/*.cpp src/observe/recording.cpp src/output/field.cpp src/output/json.cpp src/sql/outline.cpp src/sql/token.cpp src/study/diagnose/samples_file.cpp | tests/fuzz/seeds/samples.json tests/fuzz/seeds/*.sql"
    [script]="$values src/sql/client.cpp src/sql/expression.cpp src/sql/functions.cpp src/sql/normalized.cpp src/sql/pgbench.cpp src/sql/token.cpp | tests/fuzz/seeds/*.sql"
    [settings]="$tables src/config/design.cpp src/config/load.cpp src/config/*_parameters.cpp src/config/resolve.cpp src/config/settings_table.cpp | conf/*.conf tests/fuzz/seeds/*.conf"
    [spec]="$values src/study/spec/bounds.cpp src/study/spec/parse_*.cpp src/study/spec/tokens.cpp | conf/*/*.spec tests/fuzz/seeds/*.spec"
    [workload]="$workloads | conf/*.workload"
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
command -v clang++ >/dev/null || refuse 'install clang and libclang-rt-dev'

out=build-fuzz
mkdir -p "$out"

# shellcheck disable=SC2016,SC2086 # Ninja expands the variables, and the lists hold patterns.
build_rules() {
    local name source objects
    local -A compiled=()
    echo 'flags = -O1 -gline-tables-only -fno-sanitize-recover=all' \
        '-fsanitize=fuzzer,address,undefined,float-cast-overflow'
    printf '%s\n' 'rule compile' '  depfile = $out.d' \
        '  command = clang++ -std=c++20 $flags -D_GLIBCXX_ASSERTIONS -I../include -I. -MD -MF $out.d -c $in -o $out' \
        'rule link' '  command = clang++ $flags $in -lfmt -lcsv -licuuc -lpg_query -o $out'
    for name in "${!targets[@]}"; do
        objects=
        for source in tests/fuzz/target.cpp "tests/fuzz/$name.cpp" ${targets[$name]%|*}; do
            [[ ${compiled[$source]:-} ]] || echo "build $source.o: compile ../$source"
            compiled[$source]=yes
            objects+=" $source.o"
        done
        echo "build $name: link$objects"
    done
}

fuzz() {
    local name=$1 status=0 limit=-max_total_time=$seconds TIMEFORMAT='cpu_seconds: %0U %0S'
    ((seconds > 0)) || limit=-runs=0
    mkdir -p "$out/$name.corpus"
    # shellcheck disable=SC2086 # The list holds patterns.
    cp ${targets[$name]#*|} "$out/$name.corpus"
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
