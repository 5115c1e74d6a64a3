# Adding or dropping a partition also locks the default partition, whose keys change.

setup {
  CREATE TABLE a (k int) PARTITION BY LIST (k);
  CREATE TABLE a_1 PARTITION OF a FOR VALUES IN (1);
  CREATE TABLE a_rest PARTITION OF a DEFAULT PARTITION BY LIST (k);
  CREATE TABLE b (k int) PARTITION BY LIST (k);
  CREATE TABLE b_1 PARTITION OF b FOR VALUES IN (1);
  CREATE TABLE b_rest PARTITION OF b DEFAULT;
}
teardown { DROP TABLE a, b; }

session holder
setup           { BEGIN; }
step hold       { LOCK a_rest IN ACCESS SHARE MODE; }
step subdivide  { CREATE TABLE a_rest_9 PARTITION OF a_rest FOR VALUES IN (9); }
step let_go     { COMMIT; }

session ddl
setup           { BEGIN; }
step drop_two   { DROP TABLE b_1, a_1; }
step add        { CREATE TABLE a_2 PARTITION OF a FOR VALUES IN (2); }
step done       { COMMIT; }

session prober
step try_b_rest { BEGIN; LOCK b_rest NOWAIT; }
step try_rest_9 { BEGIN; LOCK a_rest_9 NOWAIT; }
teardown        { ROLLBACK; }

# DROP goes by the order of its names, so it has b_rest while it waits for a_rest.
permutation hold drop_two try_b_rest let_go done
# A partition that the default one gains during the wait is locked too.
permutation subdivide add let_go try_rest_9 done
