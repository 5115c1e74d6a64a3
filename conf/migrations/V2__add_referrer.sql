ALTER TABLE customers ADD COLUMN referrer bigint;
CREATE INDEX customers_referrer ON customers (referrer);
