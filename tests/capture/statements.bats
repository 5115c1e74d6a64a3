#!/usr/bin/env bats
# The texts of pg_stat_statements, as each release writes them.
# shellcheck disable=SC2016 # $1 is SQL's.

load helpers

setup_file() {
    use_database statements
    sql <<'SQL'
CREATE EXTENSION pg_stat_statements;
CREATE TABLE shop (id int PRIMARY KEY, label text);
CREATE TABLE sale (id serial, shop int, at timestamptz DEFAULT now()) PARTITION BY RANGE (at);
SELECT format('CREATE TABLE sale_%s PARTITION OF sale FOR VALUES FROM (%L) TO (%L)', n, current_date - n, current_date - n + 1)
FROM generate_series(0, 9) n \gexec
SQL
}

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# bats test_tags=every_release
@test "a statement is captured wherever its constants stood" {
    sql -c 'SET pg_stat_statements.track = none' -c 'SELECT pg_stat_statements_reset()'
    sql -f "$BATS_TEST_DIRNAME/normalized.sql"
    capture --statements --top 100 --samples 1
    grep -x 'coverage calls=1 time=1' out
    [ "$(grep -c '^    run ' out)" = "$(grep -c ';$' "$BATS_TEST_DIRNAME/normalized.sql")" ]
}

@test "values mean what they did as constants, and a row gives only as many as it needs" {
    cat >statements.csv <<'CSV'
queryid,calls,query
recent,9,SELECT count(*) FROM sale WHERE at > now() - interval $1
days,8,SELECT 1 / (interval $1 day = interval $2)::int
sum,7,SELECT 1 / ($1 + $2 = extract($3 FROM date $4))::int
driver,6,SELECT * FROM sale WHERE at > now() - $1
list,5,"SELECT * FROM shop WHERE id IN ($1 /*, ... */)"
CSV
    printf '%s\n' 'queryid,$1,$2,$3,$4' 'recent,2 days' 'days,5,120 hours' sum,1.5,0.5,day,2020-01-02 driver,1h list,1 >parameters.csv
    for mode in simple prepared; do
        capture --statements-csv statements.csv --parameters parameters.csv --samples 2 -M $mode >report
        grep -x 'coverage calls=1' out
        # now() prunes only once the plan has locked every partition.
        grep -E '^ +[0-9]+ +11 .* recent' report
        grep '^missing unknown "all but one value of a list, in 1 ' out
    done
}
