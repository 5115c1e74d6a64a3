\set id random(1, 191)
BEGIN;
SELECT n FROM tally WHERE id BETWEEN :id AND :id + 9 ORDER BY id FOR UPDATE;
\sleep 20 ms
END;
