BEGIN;
\sleep 30 ms
INSERT INTO sale (shop) VALUES (NULL);
\sleep 10 ms
UPDATE tally SET n = n + 1 WHERE id = 1;
END;
