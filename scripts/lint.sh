#!/usr/bin/env bash
# lint.sh [FILE...]: every linter, on these files or on the whole tree.
# clang-tidy sees a header through the sources that include it.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

files=()
for file; do
    [[ -f $file ]] || refuse "$file is not a file"
    files+=("$(realpath --relative-to "$root" -- "$file")")
done
cd "$root"
if (($# == 0)); then
    mapfile -d '' files < <(find .ci include packaging scripts src tests tools -type f -print0 | sort -z)
fi

cxx=() sources=() scripts=() python=()
for file in "${files[@]}"; do
    case $file in
    *.cpp) cxx+=("$file") sources+=("$file") ;;
    *.hpp) cxx+=("$file") ;;
    *.py) python+=("$file") ;;
    *.sh | *.bash | *.bats | .ci/run) scripts+=("$file") ;;
    esac
done

# Prints a file's findings in one piece, so that parallel runs do not mix their lines.
tidy_one() {
    local findings
    findings=$(clang-tidy-22 --quiet -p build-lint/once "$1" 2>&1) && return
    printf '%s\n' "$findings"
    return 1
}

tidy() {
    configure build-lint -Db_pch=false -Dunity=off || return
    ninja -C build-lint build.ninja >&2 || return
    # The kernel is compiled once for each platform, and clang-tidy would check it as often.
    mkdir -p build-lint/once
    mlr --json head -n 1 -g file build-lint/compile_commands.json \
        >build-lint/once/compile_commands.json || return
    export -f tidy_one
    # shellcheck disable=SC2016 # The inner shell expands it.
    printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy_one "$1"' tidy
}

failures=()

# check NAME FILE_COUNT COMMAND...: goes on after a failure, so that one run shows every finding.
check() {
    local name=$1 count=$2
    shift 2
    ((count > 0)) || return 0
    say "$name on $count files"
    "$@" || failures+=("$name")
}

install_packages "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
check clang-format ${#cxx[@]} clang-format --dry-run --Werror "${cxx[@]}"
check shellcheck ${#scripts[@]} shellcheck --external-sources "${scripts[@]}"
check flake8 ${#python[@]} flake8 --max-line-length 100 "${python[@]}"
check mypy ${#python[@]} mypy --strict --cache-dir /dev/null "${python[@]}"
check clang-tidy ${#sources[@]} tidy "${sources[@]}"

if ((${#failures[@]} > 0)); then
    say "failed: ${failures[*]}"
    exit 1
fi
say "clean"
