//! `skep check`. The case files are its widest test: see `cases.rs`.

use serde_json::Value;

use crate::program::Scratch;

/// The status, and `LINE:COLUMN KIND MESSAGE` for each finding.
fn check(scratch: &Scratch, script: &str, flags: &[&str]) -> (i32, Vec<String>) {
    scratch.write("job.hql", script);
    let ended = scratch.run(&[&["check", "--format", "json", "job.hql"], flags].concat());
    let brief = |line: &str| {
        let finding: Value = line.parse().unwrap();
        let text = |name| finding[name].as_str().unwrap();
        format!("{}:{} {} {}", finding["line"], finding["column"], text("kind"), text("message"))
    };
    (ended.status, ended.out.lines().map(brief).collect())
}

#[track_caller]
fn assert_finds(script: &str, status: i32, starts: &[&str]) {
    let found = check(&Scratch::new(), script, &[]);
    let fits = found.1.len() == starts.len() && found.1.iter().zip(starts).all(|(line, start)| line.starts_with(start));
    assert!(fits && found.0 == status, "{found:#?}");
}

#[test]
fn each_refusal_is_placed_though_no_table_is_known() {
    let script = "\
SELECT st_area(a.x), my_udf(y) FROM far.a JOIN b ON id = other;
SELEC 1;
CREATE INDEX i ON TABLE a (x);
SET hive.datetime.formatter=SIMPLE;
ALTER TABLE a PARTITION (day='1') ENABLE NO_DROP;
ALTER TABLE a COMPACT 'rebalance';
CREATE TABLE c ROW FORMAT SERDE 'com.example.Own' AS SELECT x + 1 FROM a JOIN b ON id = other;
INSERT OVERWRITE DIRECTORY 'gs://bucket/out' SELECT * FROM a;
SELECT * FROM a FOR SYSTEM_VERSION AS OF 1;
dfs -chmod 777 /data;
ALTER TABLE a ADD PARTITION (day='1') LOCATION 'gs://bucket/1';
INSERT INTO a PARTITION (day) SELECT x, y, explode_me.z FROM b LATERAL VIEW explode(zs) explode_me AS z";
    let starts = [
        "1:8 refused the function st_area is not supported",
        "1:22 refused unknown function my_udf",
        "2:1 refused expected",
        "3:1 refused CREATE INDEX is not supported",
        "4:1 refused hive.datetime.formatter=SIMPLE is not supported",
        "5:1 refused ALTER TABLE ... ENABLE NO_DROP is not supported",
        "6:1 refused COMPACT 'rebalance' is not supported",
        "7:1 refused the SerDe com.example.Own is not supported",
        "8:1 refused the scheme 'gs'",
        "9:15 refused FOR SYSTEM_TIME",
        "10:1 refused dfs -chmod is not supported",
        "11:1 refused the scheme 'gs'",
    ];
    assert_finds(script, 1, &starts);
}

#[test]
fn what_a_script_defines_is_known_to_the_statements_after_it() {
    let script = "\
CREATE TEMPORARY MACRO twice(n INT) n * 2; CREATE TEMPORARY MACRO broken(n INT) nothing(n);
CREATE TEMPORARY FUNCTION up AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper';
CREATE TEMPORARY FUNCTION own AS 'com.example.Own';
CREATE TABLE t (n INT) STORED BY 'com.example.Handler'; CREATE TABLE u (n INT);
SELECT twice(n), broken(n), up('a') FROM u;
SELECT own(1); SELECT * FROM t; SELECT m FROM u;
CREATE TABLE v AS SELECT * FROM elsewhere; SELECT anything FROM v";
    let starts = [
        "1:81 refused unknown function nothing",
        "3:27 unusable",
        "4:14 unusable",
        "6:8 refused this function is the Java class com.example.Own",
        "6:30 refused the storage handler",
        "6:40 refused unknown column `m`",
    ];
    assert_finds(script, 1, &starts);
}

#[test]
fn a_format_is_refused_at_each_use_though_no_file_is_met() {
    let script = "\
CREATE TABLE lzo (a STRING) STORED AS INPUTFORMAT 'com.example.LzoInput' OUTPUTFORMAT 'com.example.LzoOutput';
CREATE TABLE own (a STRING) PARTITIONED BY (day STRING) ROW FORMAT SERDE 'com.example.Own';
CREATE TABLE packed (a STRING) STORED AS PARQUET TBLPROPERTIES ('parquet.compression'='LZO');
SELECT * FROM lzo; SELECT * FROM own;
SELECT 1 FROM x JOIN y ON id = other JOIN own;
INSERT INTO packed SELECT a FROM x;
WITH own AS (SELECT 1) SELECT * FROM own; CREATE VIEW v AS SELECT * FROM lzo;
LOAD DATA INPATH 'gs://bucket/in' INTO TABLE x PARTITION (day='1')";
    let starts = [
        "1:14 unusable this can be defined, but not used: the input format com.example.LzoInput",
        "2:14 unusable",
        "4:15 refused the input format com.example.LzoInput",
        "4:34 refused the SerDe com.example.Own",
        "5:43 refused the SerDe com.example.Own",
        "6:13 refused property 'parquet.compression'",
        "8:1 refused the scheme 'gs'",
    ];
    assert_finds(script, 1, &starts);
}

#[test]
fn an_unset_variable_in_a_name_or_a_path_hides_no_finding() {
    let script = "\
CREATE TABLE ${DB}.t (n INT) STORED BY 'com.example.Handler';
CREATE EXTERNAL TABLE u (n INT) LOCATION 'gs://${bucket}/u'";
    let starts = [
        "1:14 unchecked the variable DB",
        "1:14 unusable this can be defined, but not used: the storage handler com.example.Handler of ${DB}.t is",
        "2:23 refused the scheme 'gs'",
    ];
    assert_finds(script, 1, &starts);
}

#[test]
fn a_script_from_windows_is_read_and_one_in_another_encoding_names_its_line() {
    assert_finds("\u{FEFF}-- é\r\nSET hivevar:n=1;\r\nSELECT ${n},\r\n  nope(1);\r\n", 1, &["4:3 refused unknown"]);
    let scratch = Scratch::new();
    std::fs::write(scratch.path("latin.hql"), b"SELECT 1;\r\n-- caf\xE9\r\n").unwrap();
    let ended = scratch.run(&["check", "latin.hql"]);
    assert!(ended.status == 2 && ended.err.contains("latin.hql: line 2 is not UTF-8"), "{ended:?}");
}

#[test]
fn an_unset_variable_is_one_warning_and_hides_no_refusal() {
    let script = "\
USE ${db}; SET hive.exec.compress.output=${packed};
SELECT ${function}(x) FROM ${db}.t_${n} WHERE day = DATE '${day}' ${more} LIMIT ${n};
CREATE TABLE ${db}.u (n INT) STORED AS ${format} LOCATION ${path};
SELECT st_area(x) FROM ${db}.u";
    let (status, found) = check(&Scratch::new(), script, &[]);
    let refused = Vec::from_iter(found.iter().filter(|line| !line.contains("unchecked the variable")));
    assert!(status == 1 && refused.len() == 1 && refused[0].starts_with("4:8 refused"), "{found:#?}");
    assert_eq!(found.iter().filter(|line| line.contains("variable db ")).count(), 1);
}

#[test]
fn variables_come_from_flags_and_set_and_files_are_followed() {
    let scratch = Scratch::new();
    scratch.write("macros.hql", "CREATE TEMPORARY MACRO one() 1;\nSHOW INDEXES ON t");
    let script = "SET hivevar:c=one; SOURCE ${a}.hql; SELECT ${b}(${c}()); SOURCE absent.hql";
    let (status, found) = check(&scratch, script, &["-d", "a=macros", "--hivevar", "b=abs"]);
    assert_eq!((status, &found[0][..], found.len()), (1, "2:1 refused SHOW INDEXES is not supported", 2));
    assert!(found[1].starts_with("1:58 unchecked cannot read absent.hql"), "{found:?}");
}

#[test]
fn hive_2s_answers_are_warnings() {
    let script = "\
SELECT k, count(*) AS n FROM t GROUP BY k ORDER BY n DESC, 2, k NULLS FIRST;
SELECT rank() OVER (ORDER BY k) FROM t ORDER BY 1, k;
SELECT asin(x), cast(s AS BOOLEAN), date_format(d, 'u'), date_format(d, \"yyyy'u'\") FROM t;
SELECT cast(ms * 1000 AS TIMESTAMP) FROM t;
SET hive.default.nulls.last=false; SELECT * FROM t ORDER BY k";
    let starts = [
        "2:30 hive2 NULLs sort last",
        "2:52 hive2 NULLs sort last",
        "3:8 hive2 a number outside",
        "3:17 hive2 the texts 'false'",
        "3:37 hive2 the letter u",
        "4:8 hive2 converting double to timestamp",
    ];
    assert_finds(script, 3, &starts);
}

#[test]
fn nothing_is_run_made_or_removed() {
    let scratch = Scratch::new();
    scratch.write("data/rows", "1\n");
    let script = format!(
        "CREATE TABLE t (n BIGINT) LOCATION 'data'; INSERT OVERWRITE TABLE t {}; DROP TABLE t PURGE; dfs -rm -r data;
         !touch made; SELECT TRANSFORM(1) USING 'touch made'; BACKUP CATALOG TO 'made'; CREATE DATABASE d;
         INSERT OVERWRITE LOCAL DIRECTORY 'made' SELECT 1; CREATE TEMPORARY TABLE u AS SELECT 1 AS n",
        crate::program::ENDLESS
    );
    assert_eq!(check(&scratch, &script, &["--query-log", "made", "--catalog", "made"]), (0, vec![]));
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 2);
    assert_eq!(std::fs::read(scratch.path("data/rows")).unwrap(), b"1\n");
}

#[test]
fn files_are_apart_but_share_what_comes_first() {
    let scratch = Scratch::new();
    scratch.write("first.hql", "CREATE TEMPORARY MACRO shared() 1; SHOW INDEXES ON t");
    scratch.write("a.hql", "CREATE TEMPORARY MACRO own() shared()");
    scratch.write("b.hql", "SELECT shared(), own()");
    let ended = scratch.run(&["check", "-i", "first.hql", "a.hql", "absent.hql", "b.hql"]);
    let places = Vec::from_iter(ended.out.lines().step_by(3).map(|line| line.split(' ').next().unwrap()));
    assert_eq!((ended.status, places), (2, vec!["first.hql:1:36:", "b.hql:1:18:"]));
    assert!(ended.err.starts_with("FAILED: cannot read absent.hql"), "{ended:?}");
}
