\set a random(1, 50)
\set b 1 + (:a + random(0, 48)) % 50
BEGIN;
UPDATE tally SET n = n + 1 WHERE id = :a;
\sleep 10 ms
UPDATE tally SET n = n + 1 WHERE id = :b;
\sleep 10 ms
END;
