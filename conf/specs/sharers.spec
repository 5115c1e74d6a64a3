# Several holders of one row. KEY SHARE outlasts an update, on the old version as well as the new.
setup    { CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0); }
teardown { DROP TABLE t; }

session k
setup          { BEGIN; SET deadlock_timeout = '50ms'; }
step k_key     { SELECT v FROM t WHERE id = 1 FOR KEY SHARE; }
step k_other   { SET LOCAL lock_timeout = '200ms'; UPDATE t SET v = 1 WHERE id = 2; }
step k_end     { COMMIT; }

session a
setup          { BEGIN; }
step a_id      { INSERT INTO t VALUES (3, 0); }
step a_key     { SELECT v FROM t WHERE id = 1 FOR KEY SHARE; }
step a_bump    { UPDATE t SET v = v + 1 WHERE id = 1; }
step a_lock    { SELECT v FROM t WHERE id = 1 FOR NO KEY UPDATE; }
step a_strong  { SELECT v FROM t WHERE id = 1 FOR UPDATE; SAVEPOINT s; }
step a_undo    { SAVEPOINT s; UPDATE t SET v = 5 WHERE id = 1; ROLLBACK TO s; }
step a_end     { COMMIT; }

session b
setup          { BEGIN; }
step b_bump    { UPDATE t SET v = v + 10 WHERE id = 1; }
step b_share   { SELECT v FROM t WHERE id = 1 FOR SHARE; }
step b_end     { COMMIT; }

session d
setup          { BEGIN ISOLATION LEVEL REPEATABLE READ; SET deadlock_timeout = '1h'; }
step d_other   { UPDATE t SET v = 2 WHERE id = 2; }
step d_delete  { DELETE FROM t WHERE id = 1; }
step d_end     { COMMIT; }

# The deletion is bound to fail, but first waits for whoever holds the version that it found.
permutation k_key d_other a_bump a_end d_delete k_end b_end d_end
# An update that finds its row moved queues for the old version again, now behind the deletion.
permutation k_key a_bump b_bump(d_delete) d_delete a_end k_end b_end d_end
# Holders are awaited oldest id first, so the younger one's wait closes no cycle.
permutation a_id k_key a_key d_other d_delete k_other(*) k_end a_end b_end d_end
# FOR SHARE passes the waiting deletion, unless the row's header still shows a stronger lock.
permutation k_key a_bump a_end d_delete b_share b_end k_end d_end
permutation k_key a_lock a_bump a_end d_delete b_share k_end d_end b_end
permutation k_key a_undo a_end d_delete b_share k_end d_end b_end
# FOR UPDATE makes a later update count as a change of key, but not one further down the chain.
permutation a_strong a_bump k_key a_end k_end b_end d_end
permutation a_bump a_strong a_bump k_key a_end k_end b_end d_end
