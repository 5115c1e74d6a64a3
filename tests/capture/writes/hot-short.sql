BEGIN;
UPDATE tally SET n = n + 1 WHERE id = 1;
\sleep 10 ms
END;
