#!/usr/bin/env bash
# make.sh TREE: writes files/ and meant/ with $PGCONTEND, which must be 0.1.0, and TREE, its source.
# It needs a scratch server that has loaded pg_stat_statements; README.md has the command.
set -euo pipefail
tree=$(realpath "$1")
cd "$(dirname "$0")"
pgcontend() { "$PGCONTEND" "$@"; }
mkdir -p files meant
cd files

psql -q <<'SQL'
CREATE EXTENSION pg_stat_statements;
CREATE TABLE customers AS SELECT n AS id, 'name' AS name FROM generate_series(0, 999) AS n;
ALTER TABLE customers ADD PRIMARY KEY (id);
CREATE TABLE orders (id int PRIMARY KEY, customer int, status text) PARTITION BY HASH (id);
SELECT format('CREATE TABLE orders_%s PARTITION OF orders FOR VALUES WITH (MODULUS 8, REMAINDER %s)', n, n)
FROM generate_series(0, 7) AS n \gexec
CREATE INDEX ON orders (customer);
INSERT INTO orders SELECT n, n % 1000, 'paid' FROM generate_series(1, 8000) AS n;
ANALYZE;
SQL
printf '%s\n' '\set id random(1, 8000)' 'SELECT * FROM orders WHERE id = :id;' >by_id.sql
printf '%s\n' '\set id random(0, 999)' \
    'SELECT * FROM orders JOIN customers c ON c.id = customer WHERE customer = :id;' >by_customer.sql
psql -qc 'SELECT pg_stat_statements_reset()' >/dev/null
pgbench -n -t 400 -f by_id.sql@3 -f by_customer.sql --random-seed 1 >/dev/null
pgcontend capture postgres --statements --top 2 -o statements.workload
pgcontend capture postgres -f by_id.sql@3 -f by_customer.sql -o simple.workload
pgcontend capture postgres -f by_id.sql -M prepared --replan-share 0.25 -o prepared.workload
rm by_id.sql by_customer.sql

# A session exports pg_locks, with the manual's query, while another is in a transaction.
query=$(sed -n '/^SELECT l.pid/,/;$/p' "$tree/docs/capture.md") psql -q >/dev/null <<'SQL'
BEGIN;
SELECT count(*) FROM orders;
UPDATE customers SET name = 'new' WHERE id = 1;
\! psql --csv -c "$query" >pg_locks.csv
ROLLBACK;
SQL
pgcontend capture --locks-csv pg_locks.csv -o locks.workload

cp "$tree"/conf/migrations/{add-column.migration,foreign-key.migration,shop.workload} .
pgcontend calibrate >host.machine
pgcontend settings "$tree/conf/star.conf" --set design=pg17 --set single_client_tps=21610 \
    --set shared_buffers=1GB --set lock_timeout=1500ms --set buffer_partitions=4 |
    grep -vE '^(time|transactions|work_per_transaction|workload_file) ' >star.conf

star=(--set workload=star -M prepared --set single_client_tps=21610 --set design=pg17 --machine epyc-96c)
pgcontend run "${star[@]}" --set buffer_partitions=4 -c 1,64 --fastpath-sizes --json >model.json
pgcontend run "${star[@]}" -c 1,64 --csv >model.csv
pgcontend run --set buffer_partitions=4 --set ddl_share=0.01 -c 2 -t 2000 --json >native.json
pgcontend advise "${star[@]}" -c 96 --json >advice.json
pgcontend rehearse --workload shop.workload --migration foreign-key.migration --json >rehearsal.json
grep -E '^machine|star,1,10,,prepared.*,(1|8|16),[0-9]+,[01]$' "$tree/data/published.csv" >measured.csv
pgcontend validate measured.csv --json >validation.json
pgcontend validate measured.csv --csv >validation.csv
"$tree/scripts/sweep.sh" --set workload=join --set partitions=40 -t 200 -r 2 \
    --vary max_locks_per_transaction=16,256 -o sweep.csv

for file in *; do
    ../meaning.sh "$file" >"../meant/$file.json"
done
