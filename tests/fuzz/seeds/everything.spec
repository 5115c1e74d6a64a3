# Each kind of statement and marker.
setup { CREATE TABLE a (i int, t text); CREATE TABLE IF NOT EXISTS "B" (); }
setup {
  CREATE TABLE r (i int) PARTITION BY RANGE (i); -- A comment.
  CREATE TABLE r1 PARTITION OF r FOR VALUES FROM (MINVALUE) TO (-10) PARTITION BY LIST (i);
  CREATE TABLE l1 PARTITION OF r1 FOR VALUES IN (1, 'x''y', NULL);
  CREATE TABLE r2 PARTITION OF r DEFAULT PARTITION BY HASH (i); /* And /* another. */ */
  CREATE TABLE h1 PARTITION OF r2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
}
teardown { DROP TABLE IF EXISTS a, "B", r; }

session s1
setup { BEGIN; SET deadlock_timeout = '10ms'; SET LOCAL lock_timeout TO 100; }
step lock1 { LOCK TABLE ONLY a, r IN SHARE ROW EXCLUSIVE MODE NOWAIT; }
step "save 1" { SAVEPOINT p; ROLLBACK TO SAVEPOINT p; RELEASE p; RESET ALL; }
teardown { COMMIT; }

session "s 2"
step lock2 { START TRANSACTION; LOCK a; ROLLBACK; }

permutation lock1(*) lock2(lock1, "save 1" notices 1) "save 1"
