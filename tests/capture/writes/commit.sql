UPDATE tally SET n = n + 1 WHERE id = :client_id + 1;
\set pause random_exponential(0, 100000, 5)
\sleep :pause us
