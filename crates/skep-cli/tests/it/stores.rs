//! Mounts, and the secrets of stores. No test here reaches a store.

use crate::program::{SKEP, Scratch, finish};

const SECRET: &str = "wJalr/K7MDENG+bPxRfiCYEXAMPLE";

#[test]
fn a_production_script_runs_on_mounted_fixtures() {
    let scratch = Scratch::new();
    scratch.write("fixtures/day=1/rows", "4\n");
    scratch.write("other/rows", "5\n");
    scratch.write(
        "conf/core-site.xml",
        "<configuration><property name='fs.defaultFS' value='hdfs://prod'/></configuration>",
    );
    let script = "CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (day INT) LOCATION '/data'; MSCK REPAIR TABLE t;
        ALTER TABLE t ADD PARTITION (day=2); CREATE TABLE total AS SELECT sum(n) FROM t; SELECT * FROM total;
        SET fs.defaultFS; SHOW CREATE TABLE total";
    let mounts = ["hdfs://prod/data=fixtures", "hdfs://prod/data/day=2=./other", "hdfs://prod/hive=./hive"];
    let mut command = scratch.command(SKEP);
    command.env("HADOOP_CONF_DIR", "conf").args(mounts.map(|mount| format!("--mount={mount}")));
    let ended = finish(command.args(["--warehouse", "hdfs://prod/hive", "-S", "-e", script]), b"");
    assert!(
        ended.out.contains("9\nfs.defaultFS=hdfs://prod\n") && ended.out.contains("'hdfs://prod/hive/total'"),
        "{ended:?}"
    );
    assert!(scratch.path("hive/total").is_dir());
}

#[test]
fn a_secret_is_neither_shown_nor_stored() {
    let scratch = Scratch::new();
    let script = format!(
        "SET fs.s3a.secret.key=${{env:AWS_SECRET_ACCESS_KEY}}; SET hivevar:copy=${{env:AWS_SECRET_ACCESS_KEY}};
         SET; SET -v; SET fs.s3a.secret.key; SET hivevar:copy; SET env:AWS_SECRET_ACCESS_KEY;
         SET fs.s3a.access.key {SECRET};
         SELECT '${{hiveconf:fs.s3a.secret.key}}'; SELECT TRANSFORM(1) USING 'env' AS line;
         CREATE TABLE a (n INT) LOCATION 's3a://id:{SECRET}@bucket/a';
         CREATE TABLE b (n INT) TBLPROPERTIES ('fs.s3a.secret.key'='{SECRET}2');
         CREATE TABLE c (n INT) ROW FORMAT SERDE 'x' WITH SERDEPROPERTIES ('note'='${{copy}}');
         CREATE VIEW d AS SELECT '${{copy}}'; CREATE DATABASE e LOCATION 'wasbs://c@a/e?sv=1&sig={SECRET}{SECRET}';
         SELECT 1 FROM '${{copy}}'; dfs -ls s3a://id:{SECRET}@bucket/; SHOW TABLES;"
    );
    let mut command = scratch.command(SKEP);
    let ended = finish(command.env("AWS_SECRET_ACCESS_KEY", SECRET).args(["-v", "--force"]), script.as_bytes());
    assert!(!format!("{ended:?}").contains("K7MDENG"), "{ended:?}");
    assert_eq!(ended.err.matches("cannot be part of a location").count(), 6, "{}", ended.err);
    assert!(ended.out.contains("fs.s3a.secret.key is a hidden config") && ended.out.contains("hive_cli_prompt="));
}

#[test]
fn a_short_secret_is_hidden_under_the_name_that_it_came_from() {
    let scratch = Scratch::new();
    let script = "SET fs.s3a.secret.key=${pw}; SET my.key=hush-b; SET fs.s3a.session.token=${my.key};
        SET fs.s3a.access.key=${env.WHO}; SET dfs.block.access.token.enable=false; SET my.flag=false;
        SET; SET hivevar:pw; SET my.key; SET env:WHO";
    let mut command = scratch.command(SKEP);
    let ended = finish(command.env("WHO", "hush-c").args(["--hivevar", "pw=hush-a", "-e", script]), b"");
    assert!(!format!("{ended:?}").contains("hush") && ended.out.contains("my.flag=false"), "{ended:?}");
}
