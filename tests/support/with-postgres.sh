#!/usr/bin/env bash
# with-postgres.sh [-c NAME=VALUE]... COMMAND [ARGUMENT]...
#
# Runs COMMAND beside a throwaway PostgreSQL server, which listens only on a Unix socket in a
# temporary folder. COMMAND gets PGHOST, PGPORT, PGUSER, PGDATABASE and PG_CONFIG, and the server's
# programs first in PATH. The server is that of PG_CONFIG, or else of the pg_config in PATH.
# If there is none, or PG_RELEASE is set and names another release, the status is 77, which meson
# counts as a skip; when CI is set it is 1.
set -euo pipefail

settings=()
while [[ ${1:-} == -c ]]; do
    settings+=("$2")
    shift 2
done

skip() {
    echo "${0##*/}: $1; set PG_CONFIG to the pg_config of PostgreSQL ${PG_RELEASE:-18}" >&2
    if [[ -n ${CI:-} ]]; then exit 1; fi
    exit 77
}

pg_config=$(command -v "${PG_CONFIG:-pg_config}") || skip "there is no ${PG_CONFIG:-pg_config}"
bin=$("$pg_config" --bindir)
[[ -x $bin/initdb ]] || skip "$bin has no server"
version=$("$pg_config" --version)
[[ -z ${PG_RELEASE:-} || $version == "PostgreSQL $PG_RELEASE"* ]] || skip "found $version"

# The caller's own connection settings must not lead anywhere else.
unset "${!PG@}"
folder=$(mktemp -d /tmp/pgcontend-postgres.XXXXXX) # Short, since a socket's path must be.
as_owner=()
if ((EUID == 0)); then
    chown nobody "$folder"
    as_owner=(runuser -u nobody --)
fi

server() {
    (cd "$folder" && "${as_owner[@]}" "$bin/$1" -D "$folder/data" "${@:2}") >>"$folder/output" 2>&1
}

clean_up() {
    if [[ -f $folder/data/postmaster.pid ]]; then server pg_ctl stop -m immediate || true; fi
    rm -rf "$folder"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

fail() {
    cat "$folder/output" >&2
    exit 1
}

server initdb --no-sync --auth=trust --username=postgres --locale=C --encoding=UTF8 || fail
printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$folder'" 'port = 5432' \
    'fsync = off' 'autovacuum = off' "${settings[@]}" >>"$folder/data/postgresql.conf"
server pg_ctl start --wait || fail

PATH=$bin:$PATH PG_CONFIG=$pg_config PGHOST=$folder PGPORT=5432 PGUSER=postgres \
    PGDATABASE=postgres "$@"
