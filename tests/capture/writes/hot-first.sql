BEGIN;
UPDATE tally SET n = n + 1 WHERE id = 1;
\sleep 30 ms
INSERT INTO sale (shop) VALUES (NULL);
\sleep 10 ms
END;
