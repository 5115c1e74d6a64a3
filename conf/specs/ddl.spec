# CREATE and DROP are transactional, and a waiter looks its table up again when it wakes.
setup {
  CREATE TABLE t ();
  CREATE TABLE p (i int) PARTITION BY RANGE (i);
  CREATE TABLE low PARTITION OF p FOR VALUES FROM (MINVALUE) TO (10);
  CREATE TABLE rest PARTITION OF p DEFAULT;
}
teardown { DROP TABLE IF EXISTS t, p, fresh; }

session one
setup           { BEGIN; }
step drop       { DROP TABLE t; }
step replace    { DROP TABLE t; CREATE TABLE t (); }
step create     { CREATE TABLE fresh (); }
step drop_low   { DROP TABLE low; }
step add_high   { CREATE TABLE high PARTITION OF p FOR VALUES FROM (10) TO (20); }
step overlap    { CREATE TABLE high PARTITION OF p FOR VALUES FROM (5) TO (20); }
step commit     { COMMIT; }
step rollback   { ROLLBACK; }

session two
setup           { BEGIN; }
step lock       { LOCK t IN SHARE MODE; }
step drop_too   { DROP TABLE IF EXISTS t; }
step lock_fresh { LOCK fresh; }
step create_too { CREATE TABLE fresh (); }
step lock_rest  { LOCK rest IN ACCESS SHARE MODE; }
step lock_all   { LOCK p IN ACCESS SHARE MODE; }
step end        { COMMIT; }

permutation drop lock commit end
permutation drop lock rollback end
permutation replace lock commit end
permutation drop drop_too commit end
permutation create lock_fresh commit end
permutation create create_too commit end
permutation create create_too rollback end
permutation lock_rest drop_low end commit
permutation lock_rest add_high end commit
permutation drop_low lock_all commit end
permutation overlap commit end
