# The first waiter for a row holds its tuple lock and awaits the holder; later ones queue behind it.
setup    { CREATE TABLE counter (id int PRIMARY KEY, n bigint); INSERT INTO counter VALUES (1, 0); }
teardown { DROP TABLE counter; }

session a
setup           { BEGIN; }
step a_add      { UPDATE counter SET n = n + 1; }
step a_share    { SELECT n FROM counter FOR SHARE; }
step a_delete   { DELETE FROM counter; }
step a_commit   { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_begin    { BEGIN; }
step b_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step b_add      { UPDATE counter SET n = n + 10; }
step b_if_zero  { UPDATE counter SET n = 10 WHERE n = 0; }
step b_commit   { COMMIT; }

session c
setup           { BEGIN; }
step c_add      { UPDATE counter SET n = n + 100; }
step c_share    { SELECT n FROM counter FOR SHARE; }
step c_commit   { COMMIT; }
teardown        { SELECT * FROM counter; }

# The queue keeps its order if the holder rolls back.
permutation b_begin a_add b_add c_add a_rollback b_commit c_commit
# A row that no longer matches is not updated, but stays locked.
permutation b_begin a_add b_if_zero a_commit c_add b_commit c_commit
# Sharers pass a waiting writer, and one of them may upgrade without queueing behind it.
permutation b_begin a_share b_add c_share a_add c_commit a_commit b_commit
# REPEATABLE READ fails where READ COMMITTED follows the row.
permutation b_snapshot a_add b_add a_commit b_commit c_commit
permutation b_snapshot a_delete b_add c_add a_commit b_commit c_commit
