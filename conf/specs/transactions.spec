# Blocks, savepoints and settings, and where warnings fall in the output.
setup    { CREATE TABLE a (); CREATE TABLE b (); }
teardown { DROP TABLE a, b; }

session one
step bare       { LOCK a }
step implicit   { LOCK a; LOCK b }
step "no block" { COMMIT; ROLLBACK; SAVEPOINT x; }
step late       { LOCK a; LOCK b; COMMIT; }
step local      { SET LOCAL lock_timeout = 10; }
step nested     { BEGIN; LOCK a; SAVEPOINT x; LOCK b; }
step fail       { LOCK missing; }
step release    { RELEASE x; }
step recover    { ROLLBACK TO x; }
step end        { COMMIT; }
step unused     { }

session two
step undone     { BEGIN; SET lock_timeout = 1; ROLLBACK; }
step kept       { SET lock_timeout = '50ms'; }
step reset      { RESET lock_timeout; }
step want_a     { BEGIN; LOCK a; }
step want_b     { BEGIN; LOCK b; }
step finish     { END; }

permutation bare implicit "no block" late local
permutation nested want_b fail release finish want_a recover release end finish
permutation undone nested want_a end finish
permutation kept nested want_a(*) finish reset end
permutation want_a(local notices 2) local local finish
