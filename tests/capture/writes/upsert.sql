\set page random(1, 5)
BEGIN;
INSERT INTO visit (page, n) VALUES ('page ' || :page, 1)
    ON CONFLICT (page) DO UPDATE SET n = visit.n + 1;
\sleep 20 ms
END;
