# A column in INCLUDE is no part of the key, so FOR KEY SHARE lets an update of it pass.
setup {
  CREATE TABLE part (id int, code int, stock int, PRIMARY KEY (id) INCLUDE (stock));
  CREATE UNIQUE INDEX ON part (code) INCLUDE (stock);
  INSERT INTO part VALUES (1, 10, 5), (2, 20, 7);
}
teardown { DROP TABLE part; }

session reader
step hold    { BEGIN; SELECT * FROM part WHERE id = 1 FOR KEY SHARE; }
step done    { COMMIT; }

session writer
step restock { UPDATE part SET stock = 6 WHERE id = 1; }
step recode  { UPDATE part SET code = 20 WHERE id = 1; }

permutation hold restock recode done
