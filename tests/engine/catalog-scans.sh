#!/usr/bin/env bash
# Under with-postgres.sh, counts a new backend's scans of the catalogs for each further table and each
# further index that its first query plans. src/engine/model/catalog_loading.cpp has the same counts.
set -euo pipefail

sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }

# scans TABLES INDEXES_ON_EACH: prints those of four catalogs.
scans() {
    local name=t_$1_$2
    sql >/dev/null <<SQL
CREATE TABLE $name (a int, b int) PARTITION BY LIST (a);
SELECT format('CREATE TABLE ${name}_%s PARTITION OF $name FOR VALUES IN (%1\$s)', n) FROM generate_series(1, $1) n \gexec
SELECT 'CREATE INDEX ON $name (a)' FROM generate_series(1, $2) \gexec
SQL
    sql -c 'SELECT 1' >/dev/null # It writes the relation cache's init file again.
    sql -F ' ' <<SQL | tail -n 1
BEGIN;
EXPLAIN SELECT FROM $name;
SELECT string_agg(scans::text, ' ' ORDER BY place) FROM (
    SELECT place, sum(pg_stat_get_xact_numscans(indexrelid)) AS scans
    FROM unnest('{pg_class,pg_attribute,pg_index,pg_statistic_ext}'::regclass[]) WITH ORDINALITY AS c (oid, place)
    JOIN pg_index ON indrelid = c.oid GROUP BY place) AS counts;
SQL
}

# expect WHAT COUNTS FEWER MORE: the two differ by 100 relations.
expect() {
    local found
    found=$(awk '{ for (i = 1; i <= 4; ++i) printf "%s%.0f", (i > 1 ? " " : ""), ($(i + 4) - $i) / 100 }' <<<"$3 $4")
    echo "each $1: $found"
    [[ $found == "$2" ]]
}

expect 'table with one index' '3 3 2 1' "$(scans 100 1)" "$(scans 200 1)"
expect index '1 2 1 0' "$(scans 100 2)" "$(scans 100 3)"
