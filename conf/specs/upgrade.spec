# Two readers both upgrade. The second finds the deadlock as it joins the queue, with no timeout.
setup    { CREATE TABLE accounts (id int); }
teardown { DROP TABLE accounts; }

session alice
setup           { BEGIN; }
step a_read     { LOCK accounts IN SHARE MODE; }
step a_upgrade  { LOCK accounts IN EXCLUSIVE MODE; }
step a_commit   { COMMIT; }

session bob
setup           { BEGIN; }
step b_read     { LOCK accounts IN SHARE MODE; }
step b_upgrade  { LOCK accounts IN EXCLUSIVE MODE; }
step b_commit   { COMMIT; }

permutation a_read b_read a_upgrade b_upgrade a_commit b_commit
permutation a_read b_read a_upgrade b_commit a_commit
permutation a_read a_upgrade b_read a_commit b_upgrade b_commit
