# Expressions, how results are laid out, and the advisory lock functions.
setup {
  CREATE TABLE t (id smallint, amount numeric, note text, PRIMARY KEY (id, amount));
  INSERT INTO t VALUES (1, 5000000000, '1e5'), (2, -7, NULL), (3, 0, '');
  SELECT * FROM t;
}
teardown { DROP TABLE t; SELECT 'gone' AS t; }

session one
step sums     { SELECT -id, id * 7 / -2 AS half, -7 % id, amount - 1, note IS NULL, true FROM t; }
step logic    { SELECT id IN (1, NULL), id NOT IN (2, 3), id BETWEEN 2 AND 3 AND note <> 'x',
                       t.id >= 3 OR note = '1e5', NULL, 'e1' AS word FROM t ORDER BY amount DESC; }
step nothing  { SELECT id, note FROM t WHERE id > 3; SELECT FROM t; }
step late     { BEGIN; SELECT current_setting('default_transaction_isolation');
                BEGIN ISOLATION LEVEL SERIALIZABLE; }
step hold     { ROLLBACK; SELECT pg_advisory_lock(1), pg_advisory_lock_shared(0, 2); }
step let_go   { SELECT pg_advisory_unlock(1); SELECT pg_advisory_unlock(1); }
teardown      { SELECT pg_advisory_unlock_all(); }

session two
step try      { SELECT pg_try_advisory_lock(1), pg_try_advisory_xact_lock(2),
                       pg_try_advisory_xact_lock(0, 2), pg_try_advisory_xact_lock_shared(0, 2); }
step await    { SELECT 1; SELECT pg_advisory_xact_lock_shared(1); }

permutation sums logic nothing late hold try await let_go
