\set id random(1, 100000 * :scale) -- a key
\set hot least(random_zipfian(1, 50, 1.5), abs(-7 % 4)) + \
    int(random_gaussian(1, 9, 2.5) / random_exponential(1, 9, 3)) + pow(2.0, 3)
\sleep :hot us
BEGIN; /* a /* nested */ comment */
SELECT a::int AS a, E'it\'s :id', "b""c", $x$ ; $x$ FROM t WHERE id = :id \gset p_
UPDATE t SET a = ':hot' \; END;
\if :id > 5 AND NOT :hot IS NULL OR permute(:id, 9) # hash(~1 << 2) = hash_fnv1a(3, 4)
BEGIN; SAVEPOINT a; SAVEPOINT "b"; ROLLBACK TO a; RELEASE a; COMMIT AND CHAIN;
\elif CASE WHEN :hot THEN TRUE ELSE NULL END
SELECT 1_000 \; SELECT 2 \aset
\else
\startpipeline
CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; END;
\syncpipeline
\endpipeline
\endif
