\set seat random(1, 2)
SELECT book(:seat);
