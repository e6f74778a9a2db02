-- Run once at installation: it proves that Hive works, and loads the classes that most sessions need.
CREATE TABLE t (a INT, b STRING) PARTITIONED BY (p STRING);
INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y');
SELECT upper(b), a / 2.0 FROM t WHERE p = 'x';
SELECT x.p, count(*), rank() OVER (ORDER BY x.p) FROM t x JOIN t y ON x.a = y.a GROUP BY x.p;
DESCRIBE FORMATTED t;
ALTER TABLE t DROP PARTITION (p = 'x');
DROP TABLE t;
