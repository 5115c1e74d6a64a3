# One long reader and one waiting ACCESS EXCLUSIVE stop every new reader, until lock_timeout fires.
setup    { CREATE TABLE events (); }
teardown { DROP TABLE events; }

session report
step r_start   { BEGIN; LOCK events IN ACCESS SHARE MODE; }
step r_end     { COMMIT; }

session migration
step m_lock    { BEGIN; LOCK events; }
step m_timed   { BEGIN; SET LOCAL lock_timeout = '3s'; LOCK events; }
step m_end     { COMMIT; }

session web1
step w1_read   { BEGIN; LOCK events IN ACCESS SHARE MODE; }
step w1_end    { COMMIT; }

session web2
step w2_write  { BEGIN; LOCK events IN ROW EXCLUSIVE MODE; }
step w2_end    { COMMIT; }

permutation r_start m_lock w1_read w2_write r_end m_end w1_end w2_end
permutation r_start m_timed w1_read(m_timed) w2_write(m_timed) m_end w1_end w2_end r_end
