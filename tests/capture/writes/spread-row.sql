\set id random(1, 16)
BEGIN;
UPDATE tally SET n = n + 1 WHERE id = :id;
\sleep 20 ms
END;
