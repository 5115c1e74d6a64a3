#!/usr/bin/env bash
# Builds the Debian package from a clone of HEAD and installs it, and also installs that build to a
# prefix. Then it moves the clone and the prefix, and tries both as the user nobody.
# Needs root or sudo. The package is removed again.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

if is_installed pgcontend; then
    refuse "pgcontend is installed, and this check would remove it; remove it yourself first"
fi
install_packages git lintian bats bash-completion man-db

work=$(mktemp -d)
chmod 755 "$work"
umask 022
apt_get() { as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=600 "$@" >&2; }
clean_up() {
    if dpkg-query -s pgcontend &>/dev/null; then apt_get purge pgcontend || say "could not remove the package"; fi
    as_root rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 1' HUP INT TERM

git clone --quiet "file://$root" "$work/clone"
# Unoptimised, it builds in a fraction of the time and has the same files.
package=$(DEB_BUILD_OPTIONS=noopt "$work/clone/scripts/build-package.sh")
lintian --fail-on error,warning "$package"
# Container images often tell dpkg to leave out man pages and documents.
apt_get install --no-install-recommends -o 'DPkg::Options::=--path-include=/usr/share/*' "$package"

build=$(echo "$work"/clone/build-package/source/obj-*)
meson configure "$build" --prefix "$work/prefix" >&2
meson install -C "$build" --quiet >&2

cp -r "$work/clone/tests/packaging" "$work/tests"
mv "$work/clone" "$work/gone"
chmod 700 "$work/gone"
mv "$work/prefix" "$work/moved prefix"

# try_tree PREFIX
try_tree() {
    say "trying $1"
    (cd / && as_root runuser -u nobody -- env -i LANG=C.UTF-8 PREFIX="$1" PATH="$1/bin:/usr/bin:/bin" \
        bats "$work/tests/installed.bats")
}
try_tree /usr
apt_get purge pgcontend
try_tree "$work/moved prefix"
