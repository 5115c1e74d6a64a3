# FOR UPDATE walks down the chain from a version that FOR KEY SHARE still holds.
setup    { CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0); }
teardown { DROP TABLE t; }

session writer
setup           { BEGIN; }
step w_update   { UPDATE t SET v = v + 1; }
step w_commit   { COMMIT; }

session locker
setup           { BEGIN; }
step l_share    { SELECT v FROM t FOR SHARE; }
step l_lock     { SELECT v FROM t FOR UPDATE; }
step l_commit   { COMMIT; }

session keeper
setup           { BEGIN; }
step k_keep     { SELECT v FROM t FOR KEY SHARE; }
step k_commit   { COMMIT; }

session old
setup           { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT v FROM t; }
step o_keep     { SELECT v FROM t FOR KEY SHARE; }
step o_lock     { SELECT v FROM t FOR UPDATE; }
step o_update   { UPDATE t SET v = 9; }
step o_commit   { COMMIT; }

# A version on which the walker's own id comes first is passed over, so it waits for no later holder.
permutation w_update o_keep w_commit l_share o_lock l_commit o_commit k_commit
# Two updates end the walk, so the locker leaves the old version's queue despite a latecomer.
permutation w_update w_update l_lock k_keep w_commit o_update k_commit l_commit o_commit
# But it does wait there for a holder that it found at first.
permutation w_update w_update k_keep l_lock w_commit o_update k_commit l_commit o_commit
