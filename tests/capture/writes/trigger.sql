\set account random(1, 100000)
BEGIN;
INSERT INTO entry VALUES (:account, 1);
\sleep 20 ms
END;
