skep --catalog "$SKEP_TEST_METASTORE_4" <<'END'
CREATE DATABASE sales;
CREATE DATABASE staging;
CREATE TABLE sales.orders (id INT);
CREATE TABLE staging.orders AS SELECT 1 AS id;
END
echo 'INSERT INTO sales.orders SELECT * FROM staging.orders;' > nightly.hql
