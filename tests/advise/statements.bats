#!/usr/bin/env bats
# Every kind of statement that advice prints, run as it stands on a real server, and undone.

bats_require_minimum_version 1.5.0

sql() { psql -XqAt -v ON_ERROR_STOP=1 "$@"; }

# run_all JQ_PATH: each string there, in a call of its own, as a script would send it.
run_all() {
    local statement count=0
    while IFS= read -r statement; do
        sql -c "$statement" </dev/null
        ((++count))
    done < <(jq -r "$1[]" advice.json)
    ((count > 0))
}

remedy() { echo "first((.remedies + .will_not_help)[] | select(.keys == [\"$1\"]))"; }

advise() {
    "$PGCONTEND" advise --machine i5-4c -c 4 -t 3 --json "$@" >advice.json 2>/dev/null
}

indexes() {
    sql -c "SELECT pg_get_indexdef(indexrelid), indisvalid, pg_partition_root(indexrelid)
            FROM pg_index WHERE indexrelid >= 16384 ORDER BY 1"
}

setup_file() {
    sql <<'SQL'
CREATE SCHEMA "a.b";
CREATE TABLE owner (id int PRIMARY KEY);
INSERT INTO owner VALUES (1);
CREATE TABLE "a.b"."c.d" (id int PRIMARY KEY, email text, owner int REFERENCES owner, spare int,
    elsewhere int, during int4range, EXCLUDE USING gist (during WITH &&));
INSERT INTO "a.b"."c.d" SELECT n, n, 1, n, n FROM generate_series(1, 2000) n;
CREATE UNIQUE INDEX by_email ON "a.b"."c.d" (email);
CREATE INDEX by_owner ON "a.b"."c.d" (owner);
CREATE INDEX U&"by "" spare.\001B" ON "a.b"."c.d" (spare DESC, email);
CREATE INDEX by_expression ON "a.b"."c.d" (lower(email));
CREATE INDEX by_elsewhere ON "a.b"."c.d" (elsewhere);
CREATE TABLE log (id int, kind int) PARTITION BY LIST (id);
CREATE TABLE log_1 PARTITION OF log FOR VALUES IN (1);
CREATE TABLE log_2 PARTITION OF log FOR VALUES IN (2) PARTITION BY HASH (kind);
CREATE TABLE log_2a PARTITION OF log_2 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE INDEX by_kind ON log (kind);
ANALYZE;
SELECT FROM "a.b"."c.d" WHERE elsewhere = 7;
SELECT pg_stat_force_next_flush();
SQL
    cd "$BATS_FILE_TMPDIR" || return
    printf '%s\n' '\set n random(1, 2000)' 'SELECT * FROM "a.b"."c.d" WHERE id = :n;' \
        'SELECT count(*) FROM log WHERE id = 1;' >app.sql
    "$PGCONTEND" capture -f app.sql -o simple.workload
    "$PGCONTEND" capture -f app.sql -M prepared -o prepared.workload
    "$PGCONTEND" capture -f app.sql --anonymise -o anonymous.workload
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

@test "only indexes that the server does not need are dropped, and the undoing restores them" {
    advise simple.workload.conf
    before=$(indexes)
    run_all "$(remedy drop_indexes).statements"
    run sql -c "SELECT relname FROM pg_class WHERE relname ~ '^by' ORDER BY 1"
    [[ ${lines[*]} == 'by_elsewhere by_email by_expression by_owner' ]]
    run_all "$(remedy drop_indexes).undo"
    [[ $(indexes) == "$before" ]]

    jq -e "$(remedy drop_indexes) | (.statements + .undo | all(test(\"CONCURRENTLY|lock_timeout\")))
        and (.cautions | join(\" \") | test(\"minutes.*standbys\"))" advice.json
}

@test "without the server's facts there is a query that finds the candidates, and no DROP" {
    advise anonymous.workload.conf
    run ! grep DROP advice.json
    run run_all "$(remedy drop_indexes).statements"
    [[ ${#lines[@]} == 2 && $output == *spare* && $output == *by_kind* ]]
}

@test "a plan_cache_mode outlives the session that sets it" {
    advise prepared.workload.conf
    run_all "$(remedy custom_plans).statements"
    [[ $(sql -c 'SHOW plan_cache_mode') == force_custom_plan ]]
    run_all "$(remedy custom_plans).undo"
    [[ $(sql -c 'SHOW plan_cache_mode') == auto ]]
}

@test "each setting is raised, and its undoing gives the present value" {
    advise --set workload=join --set partitions=100 --set max_files_per_process=64 \
        --set shared_buffers=1MB --set work_per_transaction=1ms
    saved() {
        sql -c "SELECT setting FROM pg_file_settings WHERE name = '$1' AND sourcefile ~ 'auto'"
    }
    while read -r key name present; do
        run_all "$(remedy "$key").statements"
        [[ $(saved "$name") == "$(jq -r "$(remedy "$key").settings.$name" advice.json)" ]]
        [[ $(saved "$name") != "$present" ]]
        run_all "$(remedy "$key").undo"
        [[ $(saved "$name") == "$present" ]]
    done <<'CASES'
max_locks max_locks_per_transaction 64
pg19 max_locks_per_transaction 64
max_files max_files_per_process 64
shared_buffers shared_buffers 1MB
CASES
}
