\set a random(1, 50)
\set b 1 + (:a + random(0, 48)) % 50
\set low least(:a, :b)
\set high greatest(:a, :b)
BEGIN;
UPDATE tally SET n = n + 1 WHERE id = :low;
\sleep 10 ms
UPDATE tally SET n = n + 1 WHERE id = :high;
\sleep 10 ms
END;
