# Each kind of statement and marker.
setup { CREATE TABLE a (i int, t text); CREATE TABLE IF NOT EXISTS "B" (); }
setup {
  CREATE TABLE r (i int) PARTITION BY RANGE (i); -- A comment.
  CREATE TABLE r1 PARTITION OF r FOR VALUES FROM (MINVALUE) TO (-10) PARTITION BY LIST (i);
  CREATE TABLE l1 PARTITION OF r1 FOR VALUES IN (1, 'x''y', NULL);
  CREATE TABLE r2 PARTITION OF r DEFAULT PARTITION BY HASH (i); /* And /* another. */ */
  CREATE TABLE h1 PARTITION OF r2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
}
setup {
  CREATE TABLE k (id serial PRIMARY KEY, c char(2) NOT NULL DEFAULT 'ab', up int REFERENCES k (id));
  CREATE UNIQUE INDEX ON k (c, up);
  INSERT INTO k (id, up) VALUES (DEFAULT, NULL), (-2, 1);
}
teardown { DROP TABLE IF EXISTS a, "B", r; }

session s1
setup { BEGIN; SET deadlock_timeout = '10ms'; SET LOCAL lock_timeout TO 100; }
step lock1 { LOCK TABLE ONLY a, r IN SHARE ROW EXCLUSIVE MODE NOWAIT; }
step "save 1" { SAVEPOINT p; ROLLBACK TO SAVEPOINT p; RELEASE p; RESET ALL; }
teardown { COMMIT; }

session "s 2"
step lock2 { START TRANSACTION; LOCK a; ROLLBACK; }
step rows {
  BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_try_advisory_lock(1, 2) AS got;
  SELECT *, k.id % 2 FROM k WHERE pg_advisory_lock(1) IS NOT NULL AND id NOT IN (1, 2)
    ORDER BY id DESC LIMIT 1 FOR NO KEY UPDATE OF k SKIP LOCKED;
  UPDATE k SET c = lower(c) WHERE NOT true OR id BETWEEN 1 AND 2; DELETE FROM k;
}

permutation lock1(*) lock2(lock1, "save 1" notices 1) "save 1"
