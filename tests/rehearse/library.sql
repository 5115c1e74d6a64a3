-- The schema of sql.bats. Its role and its tablespace do not exist.
CREATE TABLE authors (id bigserial PRIMARY KEY, name text);
CREATE TABLE books (id bigserial PRIMARY KEY, author bigint, title text, isbn text, pages int);
ALTER TABLE books OWNER TO librarian;
CREATE TABLE loans (year int, book bigint) PARTITION BY LIST (year);
CREATE TABLE loans_1 PARTITION OF loans FOR VALUES IN (1) TABLESPACE archive;
CREATE TABLE loans_2 PARTITION OF loans FOR VALUES IN (2);
