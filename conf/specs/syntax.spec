# SQL is read as the server reads it.

setup {
  CREATE TABLE a$b$c (k bigint NOT NULL DEFAULT 0, note text DEFAULT $$;'$$) PARTITION BY RANGE (k);
  CREATE TABLE words (k character varying(10)) PARTITION BY LIST (k);
}
teardown { DROP TABLE a$b$c, words; }

session s
step negative { CREATE TABLE n PARTITION OF a$b$c FOR VALUES FROM (- /* 1 */ 20) TO (-(10)); }
step to_zero  { CREATE TABLE z PARTITION OF a$b$c FOR VALUES FROM (-10) TO (0); }
step wide     { CREATE TABLE w PARTITION OF a$b$c FOR VALUES FROM (-5000000000) TO (-19); }
step empty    { CREATE TABLE e PARTITION OF a$b$c FOR VALUES FROM (-30) TO (-40); }
step positive { CREATE TABLE p PARTITION OF a$b$c FOR VALUES FROM (-0) TO (MAXVALUE); }
step escaped  { CREATE TABLE w1 PARTITION OF words FOR VALUES IN (E'it\'s', ''); }
step dollars  { CREATE TABLE w2 PARTITION OF words FOR VALUES IN ($q$it's$q$); }
step unicode  { BEGIN; LOCK U&"w\0031", ONLY (Words); SET "Lock_Timeout" TO 010; END; }

permutation negative to_zero wide empty positive escaped dollars unicode
