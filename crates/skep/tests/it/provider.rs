//! Hive tables in a `SessionContext` of the user's own.

use std::sync::Arc;

use skep::arrow::array::RecordBatch;
use skep::arrow::datatypes::{DataType, TimeUnit};
use skep::arrow::util::display::array_value_to_string;
use skep::datafusion::error::Result;
use skep::datafusion::physical_plan::{collect, displayable};
use skep::datafusion::prelude::{SessionConfig, SessionContext, col, lit};
use skep::{HiveCatalog, Policy};

use crate::lab::Lab;

fn context(catalog: HiveCatalog) -> SessionContext {
    let config = SessionConfig::new().with_information_schema(true).with_target_partitions(3);
    let context = SessionContext::new_with_config(config);
    context.register_catalog("hive", Arc::new(catalog));
    context
}

fn context_of(lab: &Lab) -> SessionContext {
    context(HiveCatalog::new(lab.skep.session()))
}

/// The rows, sorted, with a blank between cells and a comma between rows.
fn text(batches: &[RecordBatch]) -> String {
    let line = |batch: &RecordBatch, row| {
        Vec::from_iter(batch.columns().iter().map(|column| array_value_to_string(column, row).unwrap())).join(" ")
    };
    let mut lines = Vec::from_iter(batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| line(batch, row))));
    lines.sort();
    lines.join(", ")
}

async fn try_rows(context: &SessionContext, sql: &str) -> Result<String> {
    Ok(text(&context.sql(sql).await?.collect().await?))
}

async fn rows(context: &SessionContext, sql: &str) -> String {
    try_rows(context, sql).await.unwrap_or_else(|error| panic!("{sql}: {error}"))
}

async fn failure(context: &SessionContext, sql: &str) -> String {
    try_rows(context, sql).await.expect_err(sql).to_string()
}

async fn plan(context: &SessionContext, sql: &str) -> String {
    let plan = context.sql(sql).await.unwrap().create_physical_plan().await.unwrap();
    displayable(plan.as_ref()).indent(false).to_string()
}

#[tokio::test]
async fn databases_tables_and_views_are_found_when_they_are_named() {
    let mut lab = Lab::new();
    let context = context_of(&lab);
    lab.rows(
        "CREATE DATABASE farm; USE farm;
         CREATE TABLE hives (name STRING, kilos INT) STORED AS ORC;
         INSERT INTO hives VALUES ('oak', 7), ('elm', 2), ('ash', NULL);
         CREATE VIEW halves AS SELECT name, kilos / 2 AS half FROM hives WHERE kilos IS NOT NULL;
         CREATE TABLE gone (n INT); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone",
    )
    .await;

    // DataFusion divides integers as integers, and the view as Hive does.
    let both = "SELECT name, kilos / 2, half FROM hive.farm.hives JOIN hive.farm.halves USING (name)";
    assert_eq!(rows(&context, both).await, "elm 1 1.0, oak 3 3.5");
    assert_eq!(rows(&context, "SELECT count(*) FROM hive.farm.hives").await, "3");
    assert_eq!(rows(&context, "SELECT count(*) FROM (SELECT * FROM hive.farm.hives LIMIT 2)").await, "2");
    let heavy = context.table("hive.farm.hives").await.unwrap().filter(col("kilos").gt(lit(5))).unwrap();
    assert_eq!(text(&heavy.collect().await.unwrap()), "oak 7");

    let listed = "SELECT table_name, table_type, count(*) FROM information_schema.tables
                  JOIN information_schema.columns USING (table_name) GROUP BY 1, 2";
    assert_eq!(rows(&context, listed).await, "broken VIEW 1, halves VIEW 2, hives BASE TABLE 2");
    assert!(failure(&context, "SELECT * FROM hive.farm.broken").await.contains("`farm.gone` does not exist"));
    for missing in ["hive.farm.barns", "hive.city.hives", "hive.farm.\"no`name\""] {
        assert!(failure(&context, &format!("SELECT * FROM {missing}")).await.contains("not found"), "{missing}");
    }
}

#[tokio::test]
async fn values_come_in_arrows_ordinary_types() {
    let mut lab = Lab::new();
    lab.rows(
        "CREATE TABLE t (at TIMESTAMP, code CHAR(3), times ARRAY<TIMESTAMP>);
         INSERT INTO t SELECT '2024-05-06 07:08:09.123456789', 'a', array(TIMESTAMP '2000-01-01 00:00:00')",
    )
    .await;
    let micros = context_of(&lab);
    let table = micros.table("hive.default.t").await.unwrap();
    assert_eq!(table.schema().field(0).data_type(), &DataType::Timestamp(TimeUnit::Microsecond, None));
    let sql = "SELECT at + INTERVAL '1 day', length(code), times[1] FROM hive.default.t";
    assert_eq!(rows(&micros, sql).await, "2024-05-07T07:08:09.123456 3 2000-01-01T00:00:00");

    let nanos = context(HiveCatalog::new(lab.skep.session()).with_timestamp_unit(TimeUnit::Nanosecond));
    assert_eq!(rows(&nanos, "SELECT at FROM hive.default.t").await, "2024-05-06T07:08:09.123456789");
}

#[tokio::test]
async fn only_the_needed_partitions_and_columns_are_read() {
    let mut lab = Lab::new();
    for day in 1..=3 {
        lab.write(&format!("t/day=2024-01-0{day}/f"), format!("{day}\x01x\x01y\n"));
    }
    lab.rows(
        "CREATE EXTERNAL TABLE t (n INT, a STRING, b STRING) PARTITIONED BY (day DATE) LOCATION 'counted:/t';
         MSCK REPAIR TABLE t; CREATE VIEW v AS SELECT upper(a) AS a, n, day FROM t",
    )
    .await;
    let context = context_of(&lab);
    for (name, value) in [("t", "x"), ("v", "X")] {
        let sql = format!("SELECT a FROM hive.default.{name} WHERE day = '2024-01-02' AND n > 1");
        lab.take_listings();
        assert_eq!(rows(&context, &sql).await, value);
        assert_eq!(lab.take_listings(), ["/t/day=2024-01-02"]);
        let plan = plan(&context, &sql).await;
        assert!(plan.contains("HiveScanExec: table=default.t, partitions=1, files=1"), "{plan}");
        assert!(plan.contains("columns=[a], filter="), "{plan}");
    }
}

/// Conditions that the scan takes on.
const PUSHED: &[&str] = &[
    "n = 2",
    "2 < n",
    "n BETWEEN 2 AND 4",
    "n NOT IN (1, 2, 7, 8, 9)",
    "NOT (n = 1 OR s = 'b')",
    "n IS NULL OR s IS NOT NULL AND flag",
    "NOT flag",
    "price >= 2.5",
    "s = 'é'",
    "s > 'é'",
    "s <= 'a'",
    "s LIKE 'a%'",
    "s NOT LIKE '%b%'",
    "code = 'a  '",
    "code <> 'abc'",
    "at = '1969-12-31 23:59:59.999999'",
    "at <> '2024-01-01 00:00:00.000001'",
    "at < '2024-01-01 00:00:00.000001'",
    "at <= '2024-01-01 00:00:00.000001'",
    "at > '2024-01-01 00:00:00.000001'",
    "at >= '2024-01-01 00:00:00.000001'",
    "ratio IS NULL",
];

/// Conditions that would mean something else on what the scan holds, or that only DataFusion knows.
const KEPT: &[&str] = &[
    "s = 'a\u{FFFD}'",
    "s > '\u{FFFD}'",
    "s LIKE 'a_'",
    "s ILIKE 'A%'",
    "code = 'a'",
    "code < 'a  '",
    "code LIKE 'a %'",
    "n IN (1, 2, 3, 4, NULL)",
    "n / 2 = 1",
    "ratio > 1",
    "at > '2024-01-01' OR length(s) = 1",
];

#[tokio::test]
async fn a_filter_keeps_the_rows_that_datafusion_would() {
    let mut lab = Lab::new();
    lab.write(
        "rows/f",
        b"1|a|a|1969-12-31 23:59:59.9999995|1.5|1.25|true\n\
          2|a\xE2\x82|a\t|2024-01-01 00:00:00.000000999|NaN|2.50|false\n\
          3|b|abc|2024-01-01 00:00:00.000001|-0.0|9.99|true\n\
          4|\xC3\xA9|b|2024-01-01 00:00:00.000001999|0.5|0|\\N\n\
          5|\xFF|\\N|2024-01-01 00:00:00.000002|2|3|false\n\
          \\N|\\N|\xC3\xA9|\\N|\\N|\\N|true\n",
    );
    let (keys, columns) = ("code CHAR(3), at TIMESTAMP", "ratio DOUBLE, price DECIMAL(5,2), flag BOOLEAN");
    lab.rows(&format!(
        "CREATE EXTERNAL TABLE lines (n INT, s STRING, {keys}, {columns})
         ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' LOCATION '{}';
         CREATE TABLE stripes STORED AS ORC AS SELECT * FROM lines;
         CREATE TABLE pages STORED AS PARQUET AS SELECT * FROM lines;
         CREATE TABLE parts (s STRING, {columns}) PARTITIONED BY (n INT, {keys});
         INSERT INTO parts SELECT s, ratio, price, flag, n, code, at FROM lines",
        lab.path("rows").display()
    ))
    .await;
    let context = context_of(&lab);
    for table in ["lines", "stripes", "pages", "parts"] {
        let copy = context.table(format!("hive.default.{table}")).await.unwrap().cache().await.unwrap();
        assert_eq!(copy.clone().count().await.unwrap(), 6);
        context.register_table(table, copy.into_view()).unwrap();
        for condition in PUSHED.iter().chain(KEPT) {
            let sql = |catalog| format!("SELECT price, n FROM {catalog}{table} WHERE {condition}");
            let (ours, theirs) = (sql("hive.default."), sql(""));
            assert_eq!(rows(&context, &ours).await, rows(&context, &theirs).await, "{ours}");
            assert_eq!(plan(&context, &ours).await.contains("FilterExec"), KEPT.contains(condition), "{ours}");
        }
    }
}

#[tokio::test]
async fn each_run_of_a_frame_sees_the_latest_transactions() {
    let mut lab = Lab::new();
    lab.rows(
        "CREATE TABLE t (id INT, n INT) STORED AS ORC TBLPROPERTIES ('transactional'='true');
         INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)",
    )
    .await;
    let frame = context_of(&lab).table("hive.default.t").await.unwrap();
    let planned = frame.clone().create_physical_plan().await.unwrap();
    let run_planned = async || text(&collect(Arc::clone(&planned), Arc::default()).await.unwrap());
    assert_eq!(run_planned().await, "1 10, 2 20, 3 30");

    lab.rows("DELETE FROM t WHERE id = 1; UPDATE t SET n = 0 WHERE id = 2").await;
    assert_eq!(text(&frame.collect().await.unwrap()), "2 0, 3 30");
    assert_eq!(run_planned().await, "1 10, 2 20, 3 30");
}

#[tokio::test]
async fn a_frame_fails_once_its_column_has_another_type() {
    let mut lab = Lab::new();
    lab.rows("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)").await;
    let frame = context_of(&lab).table("hive.default.t").await.unwrap();
    lab.rows("ALTER TABLE t ADD COLUMNS (s STRING)").await;
    assert_eq!(text(&frame.clone().collect().await.unwrap()), "1");
    lab.rows("ALTER TABLE t CHANGE n n STRING").await;
    let error = frame.collect().await.unwrap_err().to_string();
    assert!(error.contains("default.t has lost its column n int"), "{error}");
}

#[tokio::test]
async fn the_scans_of_one_query_see_a_write_together() {
    let mut lab = Lab::new();
    lab.rows("CREATE TABLE a (n INT); CREATE TABLE b (n INT); INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)")
        .await;
    let context = context_of(&lab);
    let state = context.state();
    let scan = async |name| context.table_provider(name).await.unwrap().scan(&state, None, &[], None).await.unwrap();

    let first = scan("hive.default.a").await;
    lab.rows("FROM (SELECT 2) s INSERT OVERWRITE TABLE a SELECT * INSERT INTO b SELECT *").await;
    let second = scan("hive.default.b").await;
    assert_eq!(text(&collect(first, context.task_ctx()).await.unwrap()), "2");
    assert_eq!(text(&collect(second, context.task_ctx()).await.unwrap()), "1, 2");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_recursive_query_reads_every_piece_in_each_round() {
    let mut lab = Lab::new();
    for part in 0..4 {
        lab.write(&format!("t/{part}"), "1\x01padding to make several pieces\n".repeat(20_000));
    }
    let location = lab.path("t").display().to_string();
    lab.rows(&format!(
        "CREATE EXTERNAL TABLE t (n INT, s STRING) LOCATION '{location}';
         CREATE VIEW v AS SELECT n, count(*) AS total FROM t GROUP BY n"
    ))
    .await;
    let context = context_of(&lab);
    for source in ["(SELECT count(n) AS total FROM hive.default.t)", "hive.default.v"] {
        let sql = format!(
            "WITH RECURSIVE sums AS (SELECT 0 AS sum
               UNION ALL SELECT sum + total FROM sums, {source} WHERE sum < 200000)
             SELECT sum / 1000 FROM sums"
        );
        assert_eq!(rows(&context, &sql).await, "0, 160, 240, 80");
    }
}

#[tokio::test]
async fn temporary_tables_and_schema_files_are_those_of_the_session() {
    let mut lab = Lab::new();
    lab.write("bee.avsc", r#"{"type": "record", "name": "bee", "fields": [{"name": "wings", "type": "int"}]}"#);
    let schema = lab.path("bee.avsc").display().to_string();
    lab.rows(&format!(
        "CREATE TEMPORARY TABLE bees STORED AS AVRO TBLPROPERTIES ('avro.schema.url'='{schema}');
         INSERT INTO bees VALUES (4)"
    ))
    .await;
    assert!(failure(&context_of(&lab), "SELECT * FROM hive.default.bees").await.contains("not found"));
    assert_eq!(rows(&context(HiveCatalog::new(lab.session)), "SELECT wings FROM hive.default.bees").await, "4");
}

#[tokio::test]
async fn changes_are_refused_by_name() {
    let mut lab = Lab::new();
    lab.rows("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)").await;
    let context = context_of(&lab);
    for (sql, name) in [
        ("INSERT INTO hive.default.t VALUES (2)", "INSERT"),
        ("UPDATE hive.default.t SET n = 2", "UPDATE"),
        ("DELETE FROM hive.default.t", "DELETE"),
        ("TRUNCATE TABLE hive.default.t", "TRUNCATE"),
        ("CREATE TABLE hive.default.u AS SELECT 1", "creating a table or a view"),
        ("CREATE OR REPLACE TABLE hive.default.t AS SELECT 1", "dropping a table or a view"),
        ("CREATE SCHEMA hive.more", "CREATE SCHEMA"),
    ] {
        let error = failure(&context, sql).await;
        assert!(error.contains(&format!("{name} through a HiveCatalog")), "{error}");
    }
    failure(&context, "DROP TABLE hive.default.t").await;
    assert_eq!(lab.rows("SELECT * FROM t").await, "1\n");
}

#[tokio::test]
async fn a_view_has_the_settings_of_the_session_but_for_strict_mode() {
    let mut lab = Lab::new();
    lab.rows(
        "CREATE TABLE t (n INT) PARTITIONED BY (day INT); INSERT INTO t VALUES (1, 1), (NULL, 2);
         CREATE VIEW v AS SELECT day FROM (SELECT day, rank() OVER (ORDER BY n) AS place FROM t) r WHERE place = 1;
         SET hive.default.nulls.last=false; SET hive.mapred.mode=strict; SET hive.support.quoted.identifiers=none",
    )
    .await;
    assert_eq!(rows(&context(HiveCatalog::new(lab.session)), "SELECT day FROM hive.default.v").await, "2");
}

#[tokio::test]
async fn a_served_session_reads_only_what_it_was_granted() {
    let mut lab = Lab::new();
    lab.rows(
        "CREATE TABLE pay (wage INT) PARTITIONED BY (team STRING) STORED AS ORC;
         INSERT INTO pay VALUES (10, 'open'), (7777, 'covert');
         CREATE VIEW low AS SELECT wage FROM pay WHERE wage < 100; GRANT SELECT ON low TO USER bob",
    )
    .await;
    let context = context(HiveCatalog::new(lab.skep.served_session("bob", &Arc::new(Policy::default()))));
    for hidden in ["SELECT count(*) FROM hive.default.pay", "DESCRIBE hive.default.pay"] {
        assert!(failure(&context, hidden).await.contains("permission denied"), "{hidden}");
    }
    let low = "SELECT * FROM hive.default.low WHERE wage > 0";
    assert_eq!(rows(&context, low).await, "10");
    assert!(!plan(&context, low).await.contains("pay"));

    let frame = context.sql(low).await.unwrap();
    lab.write("warehouse/pay/team=covert/torn", "this is no ORC file");
    let error = failure(&context, low).await;
    assert!(error.contains("withheld") && !error.contains("covert"), "{error}");

    lab.rows("REVOKE SELECT ON low FROM USER bob").await;
    assert!(frame.collect().await.unwrap_err().to_string().contains("permission denied"));
}
