# What the tests of capture against a server share.

sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }
capture() { "$PGCONTEND" capture -o out "$@"; }
# The captured file, without the twins that show what preparing would give.
as_run() { sed '/^transaction .* plan=prepared/,/^$/d' out; }
lacks() { ! grep -E "$@"; }

# A database for one file's tests, since the files share a server.
use_database() {
    sql -c "CREATE DATABASE $1"
    export PGDATABASE=$1
}

# The query in the manual that begins with $1.
manual_query() { sed -n "/^$1/,/;\$/p" "$BATS_TEST_DIRNAME/../../docs/capture.md"; }

# Waits for the condition $1 to hold on the server, for up to 20 s.
eventually() {
    for _ in {1..400}; do
        if [[ $(sql -c "SELECT $1") == t ]]; then return; fi
        sleep 0.05
    done
    false
}
