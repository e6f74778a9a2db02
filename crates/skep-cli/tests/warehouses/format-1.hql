-- The statements with which release 0.1.0 wrote format-1.tar.gz, in a warehouse whose path is the variable `root`.
-- The process was killed during the last one, after its commit and before its third move.
CREATE DATABASE farm COMMENT 'fields and barns' WITH DBPROPERTIES ('region'='north');
CREATE DATABASE split LOCATION '${root}/outer' MANAGEDLOCATION '${root}/inner';
CREATE TABLE split.kept AS SELECT 7 AS n;
CREATE FUNCTION farm.shout AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper';

CREATE TABLE every_type (
  b BOOLEAN, y TINYINT, s SMALLINT, i INT COMMENT 'a count', l BIGINT, f FLOAT, d DOUBLE, m DECIMAL(9,2), t STRING,
  c CHAR(3), v VARCHAR(5), x BINARY, day DATE, moment TIMESTAMP, list ARRAY<INT>, pairs MAP<STRING,INT>,
  record STRUCT<a:INT,b:STRING>
) COMMENT 'one of each' TBLPROPERTIES ('team'='bees');
INSERT INTO every_type SELECT true, 1, 2, 3, 4, 0.5, 0.25, 12.34, 'näh', 'ab', 'cde', CAST('hi' AS BINARY),
  DATE '2020-02-29', TIMESTAMP '2020-02-29 01:02:03.123456789', array(1, 2), map('k', 1), named_struct('a', 1, 'b', 'z');

CREATE TABLE farm.barns (id INT, name STRING NOT NULL, size INT DEFAULT 10,
  CONSTRAINT barn_key PRIMARY KEY (id) DISABLE RELY, CONSTRAINT barn_name UNIQUE (name) DISABLE,
  CONSTRAINT barn_size CHECK (size > 0));
CREATE TABLE farm.cows (barn INT, CONSTRAINT cow_barn FOREIGN KEY (barn) REFERENCES farm.barns (id) DISABLE);
INSERT INTO farm.barns VALUES (1, 'red', 5), (2, 'old', 8);
-- Statistics count only while their files keep their times, and an archive keeps whole seconds.
!find ${root}/farm.db -type f -exec touch -d @1700000000 {} +;
ANALYZE TABLE farm.barns COMPUTE STATISTICS;
ANALYZE TABLE farm.barns COMPUTE STATISTICS FOR COLUMNS;
CREATE VIEW farm.large (name COMMENT 'loud') COMMENT 'roomy barns' AS SELECT farm.shout(name) FROM farm.barns WHERE size > 6;
CREATE TABLE spread (k INT, v STRING) CLUSTERED BY (k) SORTED BY (v DESC) INTO 4 BUCKETS SKEWED BY (v) ON ('a', 'b');
CREATE TABLE columnar (n INT) STORED AS ORC;

CREATE EXTERNAL TABLE notes (k INT, v STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '${root}/shared';
INSERT INTO notes VALUES (1, 'one');
CREATE EXTERNAL TABLE lines (line STRING) LOCATION '${root}/shared';

CREATE TABLE rain (mm INT) PARTITIONED BY (site STRING, month INT);
ALTER TABLE rain ADD PARTITION (site='far', month=1) LOCATION '${root}/elsewhere';
INSERT INTO rain PARTITION (site, month) VALUES (1, 'a/b', 9), (2, 'a/b', 10), (3, NULL, 1), (4, 'far', 1), (5, 'dry', 7);
!find ${root}/rain -type f -exec touch -d @1700000000 {} +;
ANALYZE TABLE rain PARTITION (site='a/b', month=9) COMPUTE STATISTICS FOR COLUMNS;
ALTER TABLE rain ADD COLUMNS (gauge STRING);

-- One entry of the trash for each cause.
ALTER TABLE rain DROP PARTITION (site='dry');
CREATE TABLE dropped (n INT) PARTITIONED BY (p INT);
INSERT INTO dropped PARTITION (p=1) VALUES (11);
DROP TABLE dropped;
CREATE TABLE truncated AS SELECT 12 AS n;
TRUNCATE TABLE truncated;
CREATE TABLE overwritten AS SELECT 13 AS n;
INSERT OVERWRITE TABLE overwritten VALUES (14);
INSERT OVERWRITE DIRECTORY '${root}/extract' SELECT 15;
dfs -rm -r ${root}/extract;

CREATE TABLE interrupted (n INT) PARTITIONED BY (p INT);
INSERT INTO interrupted PARTITION (p) VALUES (1, 1), (2, 2);
INSERT OVERWRITE TABLE interrupted PARTITION (p) VALUES (10, 1), (20, 2), (30, 3);
