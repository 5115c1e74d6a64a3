# The cycle passes through a queue: `late` waits only because `ddl` is ahead of it. The deadlock
# check moves it to the front, and nobody fails.
setup    { CREATE TABLE stock (); CREATE TABLE prices (); }
teardown { DROP TABLE stock, prices; }

session early
setup          { SET deadlock_timeout = '1h'; BEGIN; LOCK stock IN ACCESS SHARE MODE; }
step e_prices  { LOCK prices IN SHARE MODE; }
step e_end     { COMMIT; }

session ddl
setup          { SET deadlock_timeout = '1h'; BEGIN; }
step d_stock   { LOCK stock; }
step d_end     { COMMIT; }

session late
setup          { SET deadlock_timeout = '100ms'; BEGIN; LOCK prices IN ROW EXCLUSIVE MODE; }
step l_stock   { LOCK stock IN ACCESS SHARE MODE; }
step l_end     { COMMIT; }

permutation d_stock e_prices l_stock(*) l_end e_end d_end
