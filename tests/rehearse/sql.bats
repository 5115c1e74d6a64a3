#!/usr/bin/env bats
# Rehearsing SQL, as a user does. The server that runs beside these is only the oracle.
# shellcheck disable=SC2030,SC2031 # Each test sets its own variables anew.

bats_require_minimum_version 1.5.0
# shellcheck source=tests/capture/helpers.bash
source "$BATS_TEST_DIRNAME/../capture/helpers.bash"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_TEST_DIRNAME/library.sql" schema.sql
    migration=m.sql
    traffic=(--rate-per-table 100)
    sizes=(--size books=3000000 --size authors=1000 --size loans=6000000)
}

migrate() { printf '%s\n' "$@" >"$migration"; }
rehearse() { "$PGCONTEND" rehearse "${traffic[@]}" --schema schema.sql --migration "$migration" "${sizes[@]}" "$@"; }
judge() { rehearse --json "$@" >out.json; }
holds() { jq -e "def near(\$x): . > 0.9 * \$x and . < 1.1 * \$x; $1" out.json; }

# The library with rows, on the real server.
fill() {
    use_database "$1"
    sed '/OWNER/d; s/TABLESPACE archive//' schema.sql | sql
    sql -c "INSERT INTO authors SELECT generate_series(1, 9);
        INSERT INTO books SELECT 7 * n, 1 + abs(n) % 9, 't', n, n FROM generate_series(-5, 2500) n"
}

@test "a tool's transaction holds the first lock through the second statement's work" {
    local statements=('ALTER TABLE books ADD shelf int;' 'UPDATE authors SET name = 1;')
    migrate "${statements[@]}"
    judge --time-of 2=3s --max-stall 10s
    holds '.passed and .statements[0].hold_s < 0.01 and .statements[1].work == "rows"'
    migration=V1__shelf.sql
    migrate "${statements[@]}"
    run -1 judge --time-of 2=3s --max-stall 2s
    holds '.statements[0] | .locks == [{relation: "public.books", mode: "AccessExclusiveLock"}]
        and (.hold_s | near(3)) and any(.stalled[]; .who == "reads of books")'
    holds '.queued.longest_s | near(3)'
}

@test "a folder is applied in the order of its versions, without what undoes them" {
    mkdir db
    echo 'CREATE TABLE shelves (id int);' >db/V2__make.sql
    echo 'ALTER TABLE shelves ADD room int;' >db/V10__add.sql
    echo 'DROP TABLE shelves;' >db/U2__make.sql
    migration=db
    judge
    holds '[.statements[] | .file, .transaction] == ["db/V2__make.sql", 1, "db/V10__add.sql", 2]'
    judge --single-transaction
    holds '[.statements[].transaction] == [1, 1]'
}

@test "an index build stops no reader, and a later statement is not blamed for its queue" {
    migrate 'BEGIN;' 'CREATE INDEX ON books (pages);' 'SELECT pg_sleep(0.3);' 'COMMIT;'
    judge --time-of 2=100ms
    holds '.migration.verdict == "got_through" and .statements[2].locks == []'
    holds '[.blocking[].mode] == ["RowExclusiveLock"]'
    migrate 'CREATE INDEX ON books (pages);' 'ALTER TABLE books ADD shelf int;'
    judge --time-of 1=5s
    holds '([.statements[0].stalled[].longest_s] | max | near(5)) and all(.statements[1].stalled[]; .longest_s < 0.1)'
}

@test "CONCURRENTLY times out behind a query of another table and leaves an invalid index, as on the server" {
    migrate "SET lock_timeout = '200ms';" 'CREATE INDEX CONCURRENTLY by_pages ON books (pages);'
    run -1 judge --reader authors=30s --max-stall 1s
    holds '.usual.verdict == "got_through" and .worst.verdict == "gave_up" and .queued.queries == 0'
    holds '.statements[1].failed_halfway and any(.notes[]; test("invalid index"))'

    judge --reader authors=6s --retries 20
    holds '.worst.verdict == "gave_up" and .worst.ended_s < 5'

    fill invalid
    sql -c 'SELECT pg_sleep(60) FROM authors' 3>&- &
    eventually "count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    run -3 sql -f m.sql
    sql -c "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    [[ $output == *'lock timeout'* && $(sql -c 'SELECT indexrelid::regclass FROM pg_index WHERE NOT indisvalid') == by_pages ]]
}

@test "a timeout bounds the stall, and retries raise the chance of getting through" {
    migrate "SET lock_timeout = '500ms';" 'ALTER TABLE books ADD shelf int;'
    judge --reader books=10s --retries 3
    # The last attempt ends 5 s after the first begins.
    holds '.worst.verdict == "gave_up" and (.worst.longest_s | near(0.5)) and (.chance | near(0.5))'
    holds '.safer.worst.verdict == "got_through" and .safer.retries > 3'
    migrate "SET statement_timeout = '1s';" 'ALTER TABLE books ALTER pages TYPE bigint;'
    judge
    holds '.statements[1] | .work == "rewrite" and .failed and (.hold_s | near(1))'
}

@test "autovacuum yields after deadlock_timeout, unless it prevents wraparound" {
    migrate 'ALTER TABLE books ADD shelf int;'
    judge --autovacuum books=8s
    holds '.usual.longest_s < 0.01 and (.worst.longest_s | near(1))'
    judge --wraparound books=8s --set pool_size=10
    holds '(.worst.longest_s | near(8)) and .exhausted[0].what == "pool_size"'
}

@test "the traffic's own longest transaction is tried, and its advisory lock is waited for" {
    cat >w <<'EOF'
format 1
table books
transaction look
    lock books
transaction report
    lock books
    sleep 4s
group web clients=10 rate=200
    run look
group nightly clients=1 rate=0.001
    run report
EOF
    traffic=(--workload w)
    migrate 'ALTER TABLE books ADD shelf int;'
    run -1 judge --max-stall 1s
    holds '.usual.longest_s < 0.01 and (.worst | (.luck | test("report")) and (.longest_s | near(4)))'
    sed -i 's/^transaction look/&\n    lock advisory 7 mode=share/' w
    migrate 'SELECT pg_advisory_lock(7);' 'SELECT pg_sleep(2);' 'SELECT pg_advisory_unlock(7);'
    judge
    holds '.statements[0].stalled[0].longest_s | near(2)'
}

@test "a query that is too rare to meet the migration still fails the gate" {
    traffic=(--rate-per-table 0.001)
    migrate 'CREATE INDEX ON books (pages);'
    run -1 judge --time-of 1=5s --max-stall 1s
    holds '.usual.queries == 0 and (.worst | (.luck | test("rare")) and (.longest_s | near(5)))'
}

@test "each safer form passes the gate as printed, and leaves on the server what the original does" {
    migrate 'BEGIN;' 'ALTER TABLE books ADD shelf int;' 'UPDATE books SET shelf = pages + 1;' \
        'DELETE FROM books WHERE pages % 10 = 0;' 'ALTER TABLE books ALTER shelf SET NOT NULL;' \
        'ALTER TABLE books ADD FOREIGN KEY (author) REFERENCES authors;' 'ALTER TABLE books ADD UNIQUE (isbn);' \
        'ALTER TABLE books ADD luck int NOT NULL DEFAULT (random() * 0)::int;' 'CREATE INDEX ON loans (book);' \
        'ALTER TABLE loans DETACH PARTITION loans_1;' 'COMMIT;'
    run -1 judge --max-stall 100ms
    holds '.safer.passed and (.safer.sql | test("NOT VALID") and test("CONCURRENTLY") and test("COMMIT;\n +SELECT"))'
    jq -r .safer.sql out.json >safer.sql
    migration=safer.sql judge --max-stall 100ms

    for form in m safer; do
        fill "form_$form"
        sql -f $form.sql
        # Detaching concurrently leaves the partition's bound as a constraint.
        sql -c 'ALTER TABLE loans_1 DROP CONSTRAINT IF EXISTS loans_1_year_check'
        { pg_dump -s | grep -v 'restrict '; sql -c 'TABLE books ORDER BY id'; } >$form.out
    done
    diff m.out safer.out
}

@test "a transaction that copies a column and drops the old one is not split" {
    migrate 'BEGIN;' 'ALTER TABLE books ADD name text;' 'UPDATE books SET name = title;' 'ALTER TABLE books DROP title;' 'COMMIT;'
    judge
    holds '.queued.longest_s > 5 and .safer == null'
}

@test "a job that drops too many partitions is told which max_locks_per_transaction it needs" {
    cat >>schema.sql <<'EOF'
CREATE INDEX ON loans (book);
SELECT format('CREATE TABLE loans_%s PARTITION OF loans FOR VALUES IN (%1$s)', n) FROM generate_series(3, 302) n \gexec
EOF
    migrate "SELECT 'DROP TABLE ' || string_agg(inhrelid::regclass::text, ', ') FROM pg_inherits
        WHERE inhparent = 'loans'::regclass \\gexec"
    judge --set max_locks_per_transaction=10 --set max_connections=60
    holds '(.statements[1].locks | length == 303) and .lock_table.max_locks_per_transaction > 10'
    fill retention
    real=$({ echo 'BEGIN;' && cat m.sql && echo "SELECT count(DISTINCT (relation, classid, objid)) FROM pg_locks
        WHERE pid = pg_backend_pid() AND NOT fastpath;"; } | sql)
    holds ".lock_table.entries - $real | fabs < 5"
}

@test "an unknown size is asked for, and a column that production's rows forbid is refused" {
    migrate 'CREATE INDEX ON books (pages);'
    sizes=()
    run -2 rehearse --max-stall 1h
    [[ $output == *'size of books is not known'*'--size books=ROWS'* && $output != *Passed* ]]
    migrate '' 'ALTER TABLE books ADD shelf int NOT NULL;'
    run -2 rehearse --size books=5
    [[ $output == *'m.sql:2: column "shelf" would contain null values'* ]]
}

@test "a failure has its file, its line and the server's words" {
    migrate 'SELECT 1;' '' 'ALTER TABLE books' '  ADD 1 int;'
    run -2 rehearse
    [[ $output == *'m.sql:4: syntax error at or near "1"' ]]
    migrate 'BEGIN;' 'CREATE INDEX CONCURRENTLY ON books (pages);' 'COMMIT;'
    run -2 rehearse
    [[ $output == *'m.sql:2: CREATE INDEX CONCURRENTLY cannot run inside a transaction block' ]]
    echo 'CREATE EXTENSION astrology;' >>schema.sql
    run -2 rehearse
    [[ $output == *'schema.sql:8: extension "astrology" is not available'* ]]
}

@test "Markdown keeps a statement as text, and the server that libpq's variables name is not touched" {
    migrate 'CREATE TABLE "<b>|x" (id int REFERENCES books);'
    rehearse --markdown --max-stall 1s | cmark-gfm --unsafe -e table >page.html
    grep -q '<td><code>CREATE TABLE &quot;&lt;b&gt;|x&quot;' page.html
    grep -q '<strong>Passed' page.html
    [[ $(sql -c "SELECT count(*) FROM pg_class WHERE relname IN ('books', '<b>|x')") == 0 ]]
}

@test "the private server is unprivileged, and goes with its files when we are killed" {
    TMPDIR=$(mktemp -d /tmp/rehearsing.XXXXXX)
    chmod 1777 "$TMPDIR"
    migrate 'DO $$ BEGIN LOOP PERFORM pg_sleep(1); END LOOP; END $$;'
    TMPDIR=$TMPDIR "$PGCONTEND" rehearse "${traffic[@]}" --schema schema.sql --migration m.sql 3>&- &
    until compgen -G "$TMPDIR/*/.s.PGSQL.5432"; do kill -0 $! && sleep 0.05; done
    postmaster=$(head -1 "$TMPDIR"/*/data/postmaster.pid)
    (($(stat -c %u "/proc/$postmaster") != 0))
    kill -KILL $!
    for _ in {1..1200}; do rmdir "$TMPDIR" 2>/dev/null && break || sleep 0.05; done
    [[ ! -e $TMPDIR && ! -e /proc/$postmaster ]]
}

@test "work that empty tables hide is still counted, or doubted" {
    echo 'ALTER TABLE books ADD FOREIGN KEY (author) REFERENCES authors ON DELETE CASCADE;
        CREATE VIEW titles AS SELECT title FROM books;' >>schema.sql
    sizes=(--size books=100000000 --size '"public"."authors"=1000' --size loans=6000000)
    local statement
    for statement in 'DELETE FROM authors WHERE id = 3;' \
        'UPDATE books SET pages = 1 WHERE id IN (SELECT id FROM books ORDER BY pages LIMIT 10);' \
        'INSERT INTO authors SELECT generate_series(1, 300000);'; do
        migrate 'BEGIN;' 'ALTER TABLE authors ADD born date;' "$statement" 'COMMIT;'
        run -1 judge --max-stall 0.5s
    done
    for statement in 'SELECT FROM books FOR UPDATE;' 'VACUUM FULL;' \
        'INSERT INTO books (id) SELECT book FROM loans ON CONFLICT (id) DO UPDATE SET pages = 1;'; do
        migrate "$statement"
        run -1 judge --max-stall 0.5s
    done
    migrate 'SELECT FROM books WHERE id = 1 FOR UPDATE;'
    judge --max-stall 0.5s
    migrate 'DO $$ BEGIN IF EXISTS (TABLE authors) THEN ALTER TABLE books ALTER pages TYPE bigint; END IF; END $$;'
    run -2 judge --max-stall 0.5s
}

@test "no safer form lets traffic run while a trigger is off or a key is gone" {
    migrate 'BEGIN;' 'ALTER TABLE books DISABLE TRIGGER USER;' 'UPDATE books SET pages = 1;' \
        'ALTER TABLE books ENABLE TRIGGER USER;' 'COMMIT;'
    judge
    holds '.queued.longest_s > 1 and .safer == null'
}
