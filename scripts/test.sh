#!/usr/bin/env bash
# Installs what is missing and runs every test: optimised with warnings as errors, then under
# AddressSanitizer and UBSan. Arguments go to `meson test`, as in: test.sh lock buffer
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

passed=0 failed=0 skipped=0

# test_in DIRECTORY OPTION...: builds, tests and adds to the totals.
test_in() {
    local directory=$1 log=$root/$1/meson-logs/testlog.json status=0 failed_before=$failed result
    shift
    rm -f "$log"
    compile "$directory" && meson test -C "$root/$directory" --no-rebuild --print-errorlogs "$@" ||
        status=$?
    if [[ -f $log ]]; then
        while read -r result; do
            case $result in
            OK | EXPECTEDFAIL) ((++passed)) ;;
            SKIP) ((++skipped)) ;;
            *) ((++failed)) ;;
            esac
        done < <(mlr --ijsonl --onidx cut -f result "$log")
    fi
    # A build that breaks runs no test, and is a failure all the same.
    if ((status != 0 && failed == failed_before)); then ((++failed)); fi
}

install_packages "${build_packages[@]}" "${test_packages[@]}"

configure build-test -Dwerror=true
test_in build-test "$@"

# -Og and line tables only: this build takes a fraction of the time, and its reports still read well.
configure build-sanitize -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=g \
    -Dcpp_args='-g1 -fno-sanitize-recover=all'
UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1} \
    test_in build-sanitize --no-suite scripts --timeout-multiplier 5 "$@"

summary="$passed passed, $failed failed"
if ((skipped > 0)); then summary+=", $skipped skipped"; fi
echo "$summary"
((failed == 0 && passed > 0))
