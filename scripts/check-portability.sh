#!/usr/bin/env bash
# Builds the programs with clang, and for aarch64 with neither libpq nor jemalloc, both with warnings
# as errors. Runs both, the second under QEMU, and checks that they simulate alike. Needs Debian.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"
cd "$root"

clang_packages='clang-22|clang-19'
arm64_packages=(
    libboost-program-options-dev libboost-context-dev libcsv-dev libfmt-dev libspdlog-dev
    libnuma-dev nlohmann-json3-dev libhwloc-dev libicu-dev libxsimd-dev
    libkainjow-mustache-dev libnlopt-dev libpstreams-dev libpg-query-dev libprotobuf-c-dev
)
sysroot=$root/build-sysroot
quick_and_strict=(-Dwerror=true -Doptimization=0 -Dtests=false)

# Debian's arm64 packages are unpacked and not installed, so the system gains no architecture.
make_sysroot() {
    [[ -f $sysroot/cross.ini ]] && return
    local apt=$sysroot/apt package
    local options=(
        -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$apt" -o Dir::State::status="$apt/status" -o Dir::Cache="$apt"
    )
    mkdir -p "$apt"/{lists,archives}/partial
    touch "$apt/status"
    apt-get "${options[@]}" update || say "going on with the package lists at hand"
    apt-get "${options[@]}" install -y --download-only --no-install-recommends "${arm64_packages[@]}"
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    rm -r "$apt"
    cat >"$sysroot/cross.ini" <<INI
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'

[binaries]
cpp = ['aarch64-linux-gnu-g++', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']
boost_includedir = '$sysroot/usr/include'
boost_librarydir = '$sysroot/usr/lib/aarch64-linux-gnu'

[built-in options]
cpp_link_args = ['-Wl,--dynamic-linker=$sysroot/lib/ld-linux-aarch64.so.1']
INI
}

# The model starts the program a second time, so Linux itself must know to run it under QEMU. It is
# told in a user namespace, where no other process is affected; that takes Linux 6.7.
on_aarch64() {
    # At offset 16 of an ELF file are its type, a program or a shared object, and its machine.
    local rule=':aarch64:M:16:\x02\x00\xb7\x00:\xfe\xff\xff\xff:/usr/bin/qemu-aarch64:'
    # shellcheck disable=SC2016 # The inner shell expands them.
    LD_LIBRARY_PATH=$sysroot/lib/aarch64-linux-gnu:$sysroot/usr/lib/aarch64-linux-gnu \
        unshare --map-root-user --mount bash -ec '
            mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
            printf %s "$0" >/proc/sys/fs/binfmt_misc/register
            exec "$@"' "$rule" "$@"
}

# simulate COMMAND...: the workloads allocate nothing, since page faults are measured on the host.
simulate() {
    local design
    for design in pg17 pg18 next; do
        "$@" run --workload conf/mixed.workload --machine epyc-96c -T 5ms --set design=$design --json
    done
    "$@" rehearse --workload conf/migrations/shop.workload \
        --migration conf/migrations/foreign-key.migration --json
    "$@" spec conf/specs/soft-deadlock.spec
    "$@" check --seed 42 --trace | sed 's/ in .* of CPU time.*//'
}

run_natively() {
    "$@" run --set workload=join --set partitions=20 -c 2 -t 200 --json | jq -e '.tps > 0' >/dev/null
}

install_packages "${build_packages[@]}" "${test_packages[@]}" "$clang_packages" \
    g++-aarch64-linux-gnu qemu-user
make_sysroot

CXX=$(command -v clang++-22 || command -v clang++-19) configure build-clang "${quick_and_strict[@]}"
compile build-clang
[[ -f build-aarch64/build.ninja ]] ||
    configure build-aarch64 --cross-file "$sysroot/cross.ini" -Dlibpq=disabled "${quick_and_strict[@]}"
compile build-aarch64

clang=(build-clang/tools/pgcontend)
aarch64=(on_aarch64 build-aarch64/tools/pgcontend)
run_natively "${clang[@]}"
run_natively "${aarch64[@]}"
simulate "${clang[@]}" >build-clang/simulated
simulate "${aarch64[@]}" >build-aarch64/simulated
diff build-clang/simulated build-aarch64/simulated
on_aarch64 env PGCONTEND="$root/build-aarch64/tools/pgcontend" HAS_LIBPQ=false \
    bats tests/tools/optional.bats
say "clang and aarch64 agree"
