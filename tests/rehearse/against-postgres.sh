#!/usr/bin/env bash
# against-postgres.sh TABLE LOCK_TIMEOUT
#
# Under with-postgres.sh, drops a foreign key as conf/migrations/foreign-key.migration does, with
# pgbench as the traffic, while a report reads TABLE. Prints what pg_blocking_pids shows at 3 s, and
# pgbench's longest latency in microseconds.
set -euo pipefail

[[ ${PGHOST:-} == /tmp/pgcontend-postgres.* ]] || {
    echo "${0##*/}: run this under tests/support/with-postgres.sh" >&2
    exit 2
}
folder=$(mktemp -d)
trap 'wait; rm -rf "$folder"' EXIT
cd "$folder"

sql() { PGAPPNAME=$1 psql -XqAt -F ' ' -v ON_ERROR_STOP=1; }

sql setup <<SQL
SET client_min_messages = warning;
DROP TABLE IF EXISTS customers, orders;
CREATE TABLE customers (id int PRIMARY KEY);
CREATE TABLE orders (id int, customer int REFERENCES customers) PARTITION BY LIST (id);
CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
CREATE TABLE orders_2 PARTITION OF orders FOR VALUES IN (2);
CREATE TABLE orders_3 PARTITION OF orders FOR VALUES IN (3);
SQL
echo 'SELECT * FROM customers' >web.sql
echo 'SELECT * FROM orders' >checkout.sql

zero=$(sql setup <<<"SELECT now() + '1 s'")
at() { echo "SELECT FROM pg_sleep_until('$zero'::timestamptz + '$1 s');"; }

migrate() {
    sql migration <<SQL
$(at 2)
SET lock_timeout = '$1';
BEGIN;
ALTER TABLE orders DROP CONSTRAINT orders_customer_fkey;
SELECT FROM pg_sleep(0.1);
COMMIT;
SQL
}

# The longest stall begins with the first arrival, so the rates must leave that no time to be late.
children=()
PGAPPNAME=web pgbench -n -f web.sql -c 4 -R 500 -T 9 -l >/dev/null &
children+=($!)
PGAPPNAME=checkout pgbench -n -f checkout.sql -c 3 -R 500 -T 9 -l >/dev/null &
children+=($!)
sql report <<<"$(at 1) BEGIN; SELECT * FROM $1; $(at 5) COMMIT;" >/dev/null &
children+=($!)
(migrate "$2" 2>/dev/null || { sleep 2 && migrate "$2"; }) >/dev/null &
children+=($!)

sql watcher <<SQL
$(at 3)
SELECT count(DISTINCT waiter.pid), waiter.application_name, relation::regclass, mode,
       blocker.application_name
FROM pg_locks JOIN pg_stat_activity waiter USING (pid)
JOIN pg_stat_activity blocker ON blocker.pid = ANY (pg_blocking_pids(waiter.pid))
WHERE NOT granted GROUP BY 2, 3, 4, 5;
SQL

for child in "${children[@]}"; do wait "$child"; done
awk '$3 > longest { longest = $3 } END { print "longest", longest }' pgbench_log.*
