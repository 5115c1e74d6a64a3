# A holder's next request goes before the waiter that it blocks, even with NOWAIT. A stranger's cannot.
setup    { CREATE TABLE orders (); }
teardown { DROP TABLE orders; }

session holder
setup          { BEGIN; }
step h_read    { LOCK orders IN ACCESS SHARE MODE; }
step h_write   { LOCK orders IN ROW EXCLUSIVE MODE; }
step h_try     { LOCK orders IN SHARE MODE NOWAIT; }
step h_commit  { COMMIT; }

session ddl
setup          { BEGIN; }
step d_lock    { LOCK orders; }
step d_commit  { COMMIT; }

session stranger
setup          { BEGIN; }
step s_try     { LOCK orders IN ACCESS SHARE MODE NOWAIT; }
step s_commit  { COMMIT; }

permutation h_read d_lock h_write s_try h_commit d_commit s_commit
permutation h_read d_lock h_try s_try s_try h_commit d_commit s_commit
