-- The tables of the scripts in this folder.
CREATE TABLE tally (id int PRIMARY KEY, n bigint NOT NULL DEFAULT 0);
INSERT INTO tally SELECT generate_series(1, 1000);
CREATE TABLE shop (id int PRIMARY KEY, label text);
INSERT INTO shop SELECT generate_series(1, 10);
CREATE TABLE sale (id bigserial PRIMARY KEY, shop int REFERENCES shop, at timestamptz DEFAULT now());
CREATE TABLE visit (id bigserial PRIMARY KEY, page text UNIQUE, n bigint);

CREATE TABLE job (id int PRIMARY KEY, done bool NOT NULL DEFAULT false);
CREATE INDEX ON job (id) WHERE NOT done;
INSERT INTO job SELECT generate_series(1, 50000);

CREATE TABLE entry (account int, amount int);
CREATE FUNCTION post() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE tally SET n = n + NEW.amount WHERE id = NEW.account % 3 + 1;
    RETURN NEW;
END $$;
CREATE TRIGGER post AFTER INSERT ON entry FOR EACH ROW EXECUTE FUNCTION post();

CREATE FUNCTION book(seat int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_sleep(0.02);
    UPDATE tally SET n = n + 1 WHERE id = seat;
    PERFORM pg_sleep(0.02);
END $$;
ANALYZE;
