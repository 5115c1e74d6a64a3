BEGIN;
UPDATE tally SET n = n + 1 WHERE id = :client_id + 1;
\sleep 20 ms
END;
