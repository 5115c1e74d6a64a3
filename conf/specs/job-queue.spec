# Workers take the next free job, fail at once, or give up after a time.
setup {
  CREATE TABLE job (id serial PRIMARY KEY, task text NOT NULL, done boolean DEFAULT false);
  INSERT INTO job (task) VALUES ('wash'), ('dry'), ('fold');
}
teardown { DROP TABLE job; }

session one
setup        { BEGIN; }
step take1   { SELECT * FROM job WHERE NOT done ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED; }
step finish1 { UPDATE job SET done = true WHERE id = 1; }
step commit1 { COMMIT; }

session two
setup        { BEGIN; }
step take2   { SELECT * FROM job WHERE NOT done ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED; }
step await2  { SELECT * FROM job WHERE NOT done ORDER BY id LIMIT 1 FOR UPDATE; }
step nowait2 { SELECT task FROM job WHERE id = 1 FOR KEY SHARE NOWAIT; }
step hurry2  { SET LOCAL lock_timeout = '10s'; SET LOCAL statement_timeout = '100ms'; }
teardown     { COMMIT; }

permutation take1 take2 commit1
permutation take1 await2 finish1 commit1
permutation take1 nowait2 commit1
permutation finish1 nowait2 commit1
permutation take1 hurry2 await2(*) take2 commit1
