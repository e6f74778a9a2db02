-- A tour of Skep. From the root of the repository:
--   cargo run -q -p skep-cli -- -S -d examples=docs/examples -f docs/examples/tour.hql
SET hive.cli.print.header=true;
CREATE DATABASE IF NOT EXISTS tour;
USE tour;

-- An external table only points at files. MSCK finds its partitions.
CREATE EXTERNAL TABLE visits (visitor STRING, page STRING, seconds INT)
PARTITIONED BY (day DATE)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
LOCATION '${examples}/visits'
TBLPROPERTIES ('skip.header.line.count'='1');
MSCK REPAIR TABLE visits;

SELECT day, count(*) AS visits, sum(seconds) AS seconds FROM visits GROUP BY day ORDER BY day;

-- A managed table owns its files. This one gets a partition for each day.
CREATE TABLE journeys (visitor STRING, pages ARRAY<STRING>) PARTITIONED BY (day DATE);
INSERT OVERWRITE TABLE journeys PARTITION (day)
SELECT visitor, sort_array(collect_set(page)), day FROM visits GROUP BY visitor, day;
SHOW PARTITIONS journeys;

-- Dropping it removes the files, but only as far as the trash.
DROP TABLE journeys;
UNDROP TABLE journeys;
SELECT visitor, pages, day + INTERVAL '1' MONTH AS follow_up
FROM journeys WHERE day = '2024-05-02' ORDER BY visitor;

-- Dropping the external table leaves its files, so the tour can run again.
USE default;
DROP DATABASE tour CASCADE;
