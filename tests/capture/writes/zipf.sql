\set id random_zipfian(1, 1000, 1.2)
BEGIN;
UPDATE tally SET n = n + 1 WHERE id = :id;
\sleep 20 ms
END;
