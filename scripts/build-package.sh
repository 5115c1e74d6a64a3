#!/usr/bin/env bash
# Installs what is missing, builds the Debian package in build-package/ and prints its path.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

install_packages "${build_packages[@]}" build-essential debhelper

# dpkg-buildpackage writes into the source tree and its parent, so it gets a copy.
copy=$root/build-package/source
rm -rf "$root/build-package"
mkdir -p "$copy"
tar -c -C "$root" --anchored --exclude './.*' --no-wildcards-match-slash --exclude './build*' . |
    tar -x -C "$copy" --no-same-owner
(cd "$copy" && dpkg-buildpackage --build=binary --no-sign >&2)
ls "$root"/build-package/pgcontend_*.deb
