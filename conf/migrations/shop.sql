-- The tables of shop.workload. For your own database, use the output of pg_dump --schema-only.
CREATE TABLE customers (id bigint PRIMARY KEY, email text NOT NULL, name text);
CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer bigint CONSTRAINT orders_customer_fkey REFERENCES customers,
    total numeric
) PARTITION BY HASH (id);
SELECT format('CREATE TABLE orders_%s PARTITION OF orders FOR VALUES WITH (MODULUS 12, REMAINDER %s)',
              n, n - 1)
FROM generate_series(1, 12) AS n \gexec
