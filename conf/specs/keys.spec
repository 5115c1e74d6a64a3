# Unique and foreign keys wait for transactions that may yet make or spoil a match.
setup {
  CREATE TABLE team (id int, tag char(3), founded date);
  INSERT INTO team VALUES (1, 'RED', '1901-02-03'), (2, 'TAN', NULL);
  CREATE UNIQUE INDEX ON team (id);
  CREATE TABLE player (name varchar(8) UNIQUE, team int NOT NULL, FOREIGN KEY (team) REFERENCES team (id));
  INSERT INTO player VALUES ('ann', 1);
}
teardown { DROP TABLE team, player; }

session a
setup           { BEGIN; SET deadlock_timeout = '1h'; }
step a_join     { SAVEPOINT s; INSERT INTO player VALUES ('bob', 2); }
step a_release  { RELEASE s; }
step a_undo     { ROLLBACK TO s; }
step a_leave    { DELETE FROM player; }
step a_touch    { UPDATE player SET team = 1; }
step a_rename   { UPDATE team SET tag = lower(tag); }
step a_disband  { DELETE FROM team WHERE id = 2; }
step a_commit   { COMMIT; }

session b
setup           { BEGIN; SET deadlock_timeout = '50ms'; }
step b_join     { INSERT INTO player VALUES ('bob', 2); }
step b_other    { INSERT INTO player VALUES ('cy', 2); }
step b_teamless { INSERT INTO player VALUES ('di'); }
step b_lock     { SELECT id, tag FROM team WHERE id = 1 FOR UPDATE; }
step b_disband  { DELETE FROM team WHERE id = 2; }
step b_renumber { UPDATE team SET id = 3 WHERE id = 1; }
step b_commit   { COMMIT; }

permutation a_join b_join a_release a_commit b_commit
permutation a_join b_join a_undo a_commit b_commit
permutation a_join b_disband a_commit b_commit
permutation a_disband b_join a_commit b_commit
permutation a_leave b_renumber a_commit b_commit
permutation a_rename b_join a_commit b_teamless b_commit
# Only the second update of a row checks a key that has not changed.
permutation b_lock a_touch a_touch b_commit a_commit
permutation a_join b_other a_disband(b_disband) b_disband(*) b_commit a_commit
