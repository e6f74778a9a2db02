//! Running statements, and the rows and errors that come back.

use skep::arrow::array::{AsArray, RecordBatch};
use skep::arrow::datatypes::{DataType, IntervalUnit, TimeUnit, TimestampMicrosecondType, TimestampNanosecondType};
use skep::arrow::util::display::array_value_to_string;
use skep::{ErrorKind, Skep};

async fn first_batch(hql: &str, unit: TimeUnit) -> skep::Result<RecordBatch> {
    Ok(Skep::temporary()?.session().execute(hql).await?.with_timestamp_unit(unit).collect().await?.remove(0))
}

#[tokio::test]
async fn timestamps_come_in_the_unit_that_the_caller_chooses() {
    let fine = "SELECT TIMESTAMP '1969-12-31 23:59:59.999999998'";
    let micros = first_batch(fine, TimeUnit::Microsecond).await.unwrap();
    assert_eq!(micros.column(0).as_primitive::<TimestampMicrosecondType>().value(0), -1);
    let nanos = first_batch(fine, TimeUnit::Nanosecond).await.unwrap();
    assert_eq!(nanos.column(0).as_primitive::<TimestampNanosecondType>().value(0), -2);

    let far = "SELECT TIMESTAMP '9999-12-31 00:00:00'";
    assert!(first_batch(far, TimeUnit::Microsecond).await.is_ok());
    assert!(first_batch(far, TimeUnit::Nanosecond).await.unwrap_err().to_string().contains("ask for microseconds"));
}

#[tokio::test]
async fn carriers_become_arrows_own_types_at_any_depth() {
    let hql = "SELECT map('k', array(named_struct('at', TIMESTAMP '2024-01-02 03:04:05'))) AS nested,
               INTERVAL '1-2' YEAR TO MONTH, INTERVAL '3' DAY, CAST('a' AS CHAR(3)), CAST(unhex('4DFC') AS STRING)";
    let batch = first_batch(hql, TimeUnit::Second).await.unwrap();
    let shown: Vec<String> = batch.columns().iter().map(|column| array_value_to_string(column, 0).unwrap()).collect();
    assert_eq!(shown, ["{k: [{at: 2024-01-02T03:04:05}]}", "1 years 2 mons", "3 days", "a  ", "M\u{fffd}"]);
    assert_eq!(batch.schema().field(0).name(), "nested");
    assert_eq!(batch.schema().field(1).data_type(), &DataType::Interval(IntervalUnit::YearMonth));
}

#[tokio::test]
async fn an_error_has_a_kind_and_a_place_and_stops_the_script() {
    let mut session = Skep::temporary().unwrap().session();
    let error = session.execute("CREATE TABLE bees (n INT);\n  DESCRIBE beez;\nDROP TABLE bees").await.unwrap_err();
    assert!(
        matches!(error.kind(), ErrorKind::UnknownTable { suggestion: Some(name), .. } if name == "bees"),
        "{error:?}"
    );
    assert_eq!(error.place().unwrap().position.to_string(), "line 2, column 12");
    assert_eq!(session.execute("SHOW TABLES").await.unwrap().into_text().await.unwrap(), "bees\n");
}

#[tokio::test]
async fn a_query_that_fails_before_the_last_statement_is_not_passed_over() {
    let error = Skep::temporary()
        .unwrap()
        .session()
        .execute("SELECT assert_true(n < 2) FROM (SELECT explode(array(1, 2)) n) t; SELECT 1")
        .await;
    assert!(error.unwrap_err().to_string().contains("assert_true"));
}

#[tokio::test]
async fn rows_are_those_of_the_moment_when_the_query_began() {
    let mut session = Skep::temporary().unwrap().session();
    let old = session.execute("CREATE TABLE t AS SELECT 'old'; SELECT * FROM t").await.unwrap();
    session.execute("INSERT OVERWRITE TABLE t SELECT 'new'").await.unwrap();
    assert_eq!(old.into_text().await.unwrap(), "old\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn sessions_run_on_any_task_and_share_only_lasting_tables() {
    let skep = Skep::temporary().unwrap();
    skep.session().execute("CREATE TABLE shared (n INT)").await.unwrap();
    let tasks = (1..=4).map(|n| {
        let mut session = skep.session();
        let script = format!("CREATE TEMPORARY TABLE own AS SELECT {n}; INSERT INTO shared SELECT * FROM own");
        tokio::spawn(async move { session.execute(&script).await.map(drop) })
    });
    for task in tasks.collect::<Vec<_>>() {
        task.await.unwrap().unwrap();
    }
    assert_eq!(skep.session().execute("SELECT sum(n) FROM shared").await.unwrap().into_text().await.unwrap(), "10\n");
}

#[tokio::test]
async fn describing_a_refused_function_gives_the_reason() {
    let batch = first_batch("DESCRIBE FUNCTION reflect2", TimeUnit::Second).await.unwrap();
    let shown = array_value_to_string(batch.column(0), 0).unwrap();
    assert_eq!(shown, "Function 'reflect2' is not supported: it calls Java by reflection.");
}
