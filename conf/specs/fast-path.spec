# Weak locks on a partitioned table fill the fast path of release 17 and spill over. A strong
# locker must find them wherever they are.
setup {
  CREATE TABLE log (day int) PARTITION BY LIST (day);
  CREATE TABLE log1 PARTITION OF log FOR VALUES IN (1);
  CREATE TABLE log2 PARTITION OF log FOR VALUES IN (2);
  CREATE TABLE log3 PARTITION OF log FOR VALUES IN (3);
  CREATE TABLE log4 PARTITION OF log FOR VALUES IN (4);
  CREATE TABLE log5 PARTITION OF log FOR VALUES IN (5);
  CREATE TABLE log6 PARTITION OF log FOR VALUES IN (6);
  CREATE TABLE log7 PARTITION OF log FOR VALUES IN (7);
  CREATE TABLE log8 PARTITION OF log FOR VALUES IN (8);
  CREATE TABLE log9 PARTITION OF log FOR VALUES IN (9);
  CREATE TABLE log10 PARTITION OF log FOR VALUES IN (10);
  CREATE TABLE log11 PARTITION OF log FOR VALUES IN (11);
  CREATE TABLE log12 PARTITION OF log FOR VALUES IN (12);
  CREATE TABLE log13 PARTITION OF log FOR VALUES IN (13);
  CREATE TABLE log14 PARTITION OF log FOR VALUES IN (14);
  CREATE TABLE log15 PARTITION OF log FOR VALUES IN (15);
  CREATE TABLE log16 PARTITION OF log FOR VALUES IN (16);
  CREATE TABLE log17 PARTITION OF log FOR VALUES IN (17);
  CREATE TABLE log18 PARTITION OF log FOR VALUES IN (18);
  CREATE TABLE log19 PARTITION OF log FOR VALUES IN (19);
  CREATE TABLE log20 PARTITION OF log FOR VALUES IN (20);
}
teardown { DROP TABLE log; }

session reader
setup          { BEGIN; }
step r_all     { LOCK log IN ACCESS SHARE MODE; }
step r_parent  { LOCK ONLY log IN ACCESS SHARE MODE; }
step r_end     { COMMIT; }

session writer
setup          { BEGIN; }
step w_all     { LOCK log IN ROW EXCLUSIVE MODE; }
step w_end     { COMMIT; }

session ddl
setup          { BEGIN; }
step d_first   { LOCK log1; }
step d_last    { LOCK log20 IN SHARE MODE; }
step d_try     { LOCK log IN SHARE MODE NOWAIT; }
step d_end     { COMMIT; }

permutation r_all w_all d_first r_end w_end d_end
permutation r_all w_all d_last w_end d_end r_end
permutation r_parent d_first w_all d_end w_end r_end
permutation w_all d_try r_all d_end w_end r_end
