$PREPARE p AS SELECT extract($1 FROM a), timestamp(0) with time zone $2 + interval $3 day, s.t $4
FROM t WHERE a IN ($5 /*, ... */) GROUP BY extract(year FROM a), date '2020-01-01';
