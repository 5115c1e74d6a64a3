BEGIN;
SELECT id FROM job WHERE NOT done ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED \gset
\sleep 20 ms
UPDATE job SET done = true WHERE id = :id;
END;
