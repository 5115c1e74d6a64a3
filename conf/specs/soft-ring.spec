# Four readers each hold one table, and queue for the next behind a waiting ACCESS EXCLUSIVE.
# Moving one reader forward breaks the ring of eight.
setup {
  CREATE TABLE t1 ();
  CREATE TABLE t2 ();
  CREATE TABLE t3 ();
  CREATE TABLE t4 ();
}
teardown { DROP TABLE t1, t2, t3, t4; }

session reader1
setup       { SET deadlock_timeout = '1h'; BEGIN; LOCK t1 IN ACCESS SHARE MODE; }
step read1  { LOCK t2 IN ACCESS SHARE MODE; }
step r_end1 { COMMIT; }

session ddl1
setup       { SET deadlock_timeout = '1h'; BEGIN; }
step ddl1   { LOCK t1; }
step d_end1 { COMMIT; }

session reader2
setup       { SET deadlock_timeout = '1h'; BEGIN; LOCK t2 IN ACCESS SHARE MODE; }
step read2  { LOCK t3 IN ACCESS SHARE MODE; }
step r_end2 { COMMIT; }

session ddl2
setup       { SET deadlock_timeout = '1h'; BEGIN; }
step ddl2   { LOCK t2; }
step d_end2 { COMMIT; }

session reader3
setup       { SET deadlock_timeout = '1h'; BEGIN; LOCK t3 IN ACCESS SHARE MODE; }
step read3  { LOCK t4 IN ACCESS SHARE MODE; }
step r_end3 { COMMIT; }

session ddl3
setup       { SET deadlock_timeout = '1h'; BEGIN; }
step ddl3   { LOCK t3; }
step d_end3 { COMMIT; }

session reader4
setup       { SET deadlock_timeout = '100ms'; BEGIN; LOCK t4 IN ACCESS SHARE MODE; }
step read4  { LOCK t1 IN ACCESS SHARE MODE; }
step r_end4 { COMMIT; }

session ddl4
setup       { SET deadlock_timeout = '1h'; BEGIN; }
step ddl4   { LOCK t4; }
step d_end4 { COMMIT; }

permutation ddl1 ddl2 ddl3 ddl4 read1 read2 read3 read4(*)
            r_end3 d_end3 r_end2 d_end2 r_end1 d_end1 r_end4 d_end4
