# shellcheck shell=bash
# The set-up that the scripts share. Source it.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

# Debian's and Ubuntu's names. In `a|b` either will do, and the first that apt knows is installed.
# shellcheck disable=SC2034 # Each script picks the lists that it needs.
{
    build_packages=(
        meson ninja-build 'pkg-config|pkgconf' g++ help2man
        libboost-dev libboost-program-options-dev libboost-context-dev
        libcsv-dev libfmt-dev libspdlog-dev libnuma-dev libjemalloc2 nlohmann-json3-dev libhwloc-dev
        libicu-dev libpg-query-dev libprotobuf-c-dev libpq-dev libxsimd-dev
        libkainjow-mustache-dev libnlopt-dev libpstreams-dev
        jq miller parallel 'gnuplot-nox|gnuplot-x11|gnuplot-qt'
    )
    test_packages=('libcatch2-dev|catch2' bats bash-completion man-db patch cmark-gfm python3)
    lint_packages=(clang-format clang-tidy-22 shellcheck flake8 mypy)
}

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

# For bad usage or input.
refuse() {
    say "$@"
    exit 2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    local name
    for name in ${1//|/ }; do
        dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null | grep -x installed >/dev/null &&
            return
    done
    return 1
}

apt_name() {
    local name
    for name in ${1//|/ }; do
        if [[ $(LC_ALL=C apt-cache policy "$name") == *'Candidate: '[0-9]* ]]; then break; fi
    done
    echo "$name"
}

# install_packages PACKAGE...: touches the system only if one is missing.
install_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu; the build needs your system's equivalents of: ${*//|/ or }"
        return
    fi

    local package missing=() names=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "there is no sudo here; as root, install: ${missing[*]//|/ or }"
        exit 1
    fi
    say "installing ${missing[*]//|/ or }"
    # One unreachable third-party repository fails the update, yet Debian's own may be fine.
    as_root apt-get update -qq >&2 || say "going on with the package lists at hand"
    for package in "${missing[@]}"; do
        names+=("$(apt_name "$package")")
    done
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${names[@]}" >&2
}

# configure DIRECTORY OPTION...: sets up a build directory, or brings an old one to these options
# and to the design files that there are now.
configure() {
    local directory=$root/$1
    shift
    if [[ -f $directory/build.ninja ]]; then
        meson setup --reconfigure "$directory" "$root" "$@" >&2
    else
        meson setup "$directory" "$root" "$@" >&2
    fi
}

# compile DIRECTORY [TARGET]...
# A compiler takes most of a gigabyte on Boost or Catch2, so ninja's default of cores + 2 only swaps.
compile() {
    ninja -C "$root/$1" -j "$(nproc)" "${@:2}" >&2
}

# Makes the optimised programs in build/tools.
build_programs() {
    install_packages "${build_packages[@]}"
    # A new build does without tests, which need more packages. An existing one keeps its choice.
    local options=(-Doptimization=2 -Db_sanitize=none)
    [[ -f $root/build/build.ninja ]] || options+=(-Dtests=false)
    configure build "${options[@]}"
    compile build tools/pgcontend tools/pgcontend-stat
}
