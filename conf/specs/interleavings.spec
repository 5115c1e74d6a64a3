# With no permutation listed, every interleaving runs.
setup    { CREATE TABLE t (); }
teardown { DROP TABLE t; }

session one
step try_share { BEGIN; LOCK t IN SHARE MODE NOWAIT; }
step end_one   { COMMIT; }

session two
step try_write { BEGIN; LOCK t IN ROW EXCLUSIVE MODE NOWAIT; }
step end_two   { COMMIT; }
