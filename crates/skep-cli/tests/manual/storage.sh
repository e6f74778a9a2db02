skep -e "INSERT OVERWRITE DIRECTORY 's3a://$SKEP_TEST_S3_BUCKET/manual/logs/visits/day=1' SELECT 'home'"
mkdir -p fixtures/pages
echo home > fixtures/pages/rows
cat > nightly.hql <<'END'
CREATE EXTERNAL TABLE pages (page STRING) LOCATION 'hdfs://prod/data/pages';
INSERT OVERWRITE DIRECTORY 's3a://exports/pages' SELECT * FROM pages;
END
