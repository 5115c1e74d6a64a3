# Eight backends in a ring. The last to wait has the shortest timeout, so it is the victim.
setup {
  CREATE TABLE t1 ();
  CREATE TABLE t2 ();
  CREATE TABLE t3 ();
  CREATE TABLE t4 ();
  CREATE TABLE t5 ();
  CREATE TABLE t6 ();
  CREATE TABLE t7 ();
  CREATE TABLE t8 ();
}
teardown { DROP TABLE t1, t2, t3, t4, t5, t6, t7, t8; }

session b1
setup      { SET deadlock_timeout = '1h'; BEGIN; LOCK t1; }
step next1 { LOCK t2 IN ROW SHARE MODE; }
step end1  { COMMIT; }

session b2
setup      { SET deadlock_timeout = '1h'; BEGIN; LOCK t2; }
step next2 { LOCK t3 IN ROW SHARE MODE; }
step end2  { COMMIT; }

session b3
setup      { SET deadlock_timeout = '1h'; BEGIN; LOCK t3; }
step next3 { LOCK t4 IN ROW SHARE MODE; }
step end3  { COMMIT; }

session b4
setup      { SET deadlock_timeout = '1h'; BEGIN; LOCK t4; }
step next4 { LOCK t5 IN ROW SHARE MODE; }
step end4  { COMMIT; }

session b5
setup      { SET deadlock_timeout = '1h'; BEGIN; LOCK t5; }
step next5 { LOCK t6 IN ROW SHARE MODE; }
step end5  { COMMIT; }

session b6
setup      { SET deadlock_timeout = '1h'; BEGIN; LOCK t6; }
step next6 { LOCK t7 IN ROW SHARE MODE; }
step end6  { COMMIT; }

session b7
setup      { SET deadlock_timeout = '1h'; BEGIN; LOCK t7; }
step next7 { LOCK t8 IN ROW SHARE MODE; }
step end7  { COMMIT; }

session b8
setup      { SET deadlock_timeout = '100ms'; BEGIN; LOCK t8; }
step next8 { LOCK t1 IN ROW SHARE MODE; }
step end8  { COMMIT; }

permutation next1 next2 next3 next4 next5 next6 next7(next8) next8(*)
            end8 end7 end6 end5 end4 end3 end2 end1
