# The key's type decides whether a new partition fits, however its bounds are written.
setup
{
  CREATE TABLE p (id bigint, code text, "At" timestamp(0), price numeric(8, 2)) PARTITION BY RANGE (id);
  CREATE TABLE by_code PARTITION OF p FOR VALUES FROM (0) TO (10) PARTITION BY LIST (code);
  CREATE TABLE by_time PARTITION OF p FOR VALUES FROM (10) TO (20) PARTITION BY RANGE ("At");
}
teardown { DROP TABLE p; }

session ddl
step quoted     { CREATE TABLE a PARTITION OF p FOR VALUES FROM ('900') TO ('1000'); }
step inside     { CREATE TABLE b PARTITION OF p FOR VALUES FROM (950) TO (960); }
step seven      { CREATE TABLE c PARTITION OF by_code FOR VALUES IN (7, 10); }
step padded     { CREATE TABLE d PARTITION OF by_code FOR VALUES IN ('07'); }
step ten        { CREATE TABLE e PARTITION OF by_code FOR VALUES IN ('10'); }
step september  { CREATE TABLE f PARTITION OF by_time FOR VALUES FROM ('2024-9-1') TO ('2024-10-01 00:00:00'); }
step october    { CREATE TABLE g PARTITION OF by_time FOR VALUES FROM ('2024-10-01') TO ('2024-11-01'); }
step one_day    { CREATE TABLE h PARTITION OF by_time FOR VALUES FROM ('2024-09-05') TO ('2024-09-06'); }

permutation quoted inside seven padded ten september october one_day
