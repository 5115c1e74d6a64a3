# An advisory lock holds the reader up after its snapshot, so that it finds an old version of the
# row, and has to lock the newer ones too.
setup    { CREATE TABLE item (id int PRIMARY KEY, v int); INSERT INTO item VALUES (1, 0); }
teardown { DROP TABLE item; }

session reader
setup         { BEGIN; }
step key      { SELECT * FROM item WHERE pg_advisory_xact_lock(7) IS NOT NULL FOR KEY SHARE; }
step nowait   { SELECT * FROM item WHERE pg_advisory_xact_lock(7) IS NOT NULL FOR SHARE NOWAIT; }
step skip     { SELECT * FROM item WHERE pg_advisory_xact_lock(7) IS NOT NULL FOR SHARE SKIP LOCKED; }
step done     { COMMIT; }

session writer
setup         { SELECT pg_advisory_lock(7); }
step begin    { BEGIN; }
step bump     { UPDATE item SET v = v + 1; }
step rekey    { UPDATE item SET id = 2; }
step delete   { DELETE FROM item; }
step open     { SELECT pg_advisory_unlock(7); }
step commit   { COMMIT; }
step rollback { ROLLBACK; }

permutation key bump open begin delete done commit
permutation key begin bump delete open commit done
permutation key begin bump rekey open commit done
permutation key bump begin rekey open rollback done
permutation key bump begin bump open commit done
permutation nowait bump begin bump open commit done
permutation skip bump begin bump open commit done
