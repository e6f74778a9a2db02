//! What the query log says of the things that only a library's user can do.

use std::path::Path;
use std::sync::Arc;

use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};
use skep::datafusion::prelude::SessionContext;
use skep::{HiveCatalog, Policy, Skep};

const ENDLESS: &str = "WITH n AS (SELECT posexplode(split(space(400), ' ')) AS (i, s)) \
    SELECT max(a.i + b.i + c.i + d.i + e.i) FROM n a, n b, n c, n d, n e";

fn entries(folder: &Path) -> Vec<Value> {
    std::fs::read_to_string(folder.join("log")).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_dropped_is_cancelled_and_keeps_its_own_figures() {
    let scratch = tempfile::tempdir().unwrap();
    let skep = Skep::builder(scratch.path().join("warehouse")).query_log(scratch.path().join("log")).open().unwrap();
    let mut session = skep.session();
    session.set_client("192.0.2.1:4000");
    session.execute("CREATE TABLE t AS SELECT 1L AS n").await.unwrap();
    let mut half_read = session.execute("SELECT * FROM t").await.unwrap().into_stream();
    half_read.next().await.unwrap().unwrap();
    drop(half_read);
    assert!(session.execute(&format!("INSERT INTO t {ENDLESS}")).now_or_never().is_none());
    let read_late = session.execute("SELECT n + 1 FROM t").await.unwrap();
    session.execute("INSERT INTO t VALUES (2), (3)").await.unwrap();
    read_late.collect().await.unwrap();
    session.execute("SHOW TABLES").await.unwrap();

    let figures = |entry: &Value| json!(["outcome", "rows", "rows_written", "bytes_read"].map(|name| &entry[name]));
    let log = entries(scratch.path());
    assert_eq!(
        json!(["client", "outcome", "rows"].map(|name| &log[1][name])),
        json!(["192.0.2.1:4000", "cancelled", 1])
    );
    let later = json!([["cancelled", 0, 0, 0], ["succeeded", 0, 2, 0], ["succeeded", 1, 0, 2], ["succeeded", 0, 0, 0]]);
    assert_eq!(Value::from_iter(log[2..].iter().map(figures)), later);
}

#[tokio::test]
async fn a_renamed_log_starts_again_and_one_that_cannot_be_opened_stops_the_statement() {
    let scratch = tempfile::tempdir().unwrap();
    let skep = Skep::builder(scratch.path().join("warehouse")).query_log(scratch.path().join("log")).open().unwrap();
    let mut session = skep.session();
    std::fs::rename(scratch.path().join("log"), scratch.path().join("log.1")).unwrap();
    session.execute("USE default").await.unwrap();
    assert_eq!(entries(scratch.path()).len(), 1);

    std::fs::remove_file(scratch.path().join("log")).unwrap();
    std::fs::create_dir(scratch.path().join("log")).unwrap();
    assert!(session.execute("CREATE TABLE t (n INT)").await.unwrap_err().to_string().contains("query log"));
    assert!(!scratch.path().join("warehouse/t").exists());
}

#[tokio::test]
async fn each_scan_through_a_hive_catalog_has_a_line_with_its_user_and_its_reason() {
    let scratch = tempfile::tempdir().unwrap();
    let skep = Skep::builder(scratch.path().join("warehouse")).query_log(scratch.path().join("log")).open().unwrap();
    let setup = "CREATE TABLE t AS SELECT explode(array(1, 2, 3)) AS n; CREATE VIEW v AS SELECT n FROM t;
                 GRANT SELECT ON v TO USER bob";
    skep.session().execute(setup).await.unwrap();
    let context = SessionContext::new();
    let bob = skep.served_session("bob", &Arc::new(Policy::default()));
    context.register_catalog("hive", Arc::new(HiveCatalog::new(bob)));

    let frame = context.sql("SELECT n FROM hive.default.v WHERE n > 1").await.unwrap();
    frame.clone().collect().await.unwrap();
    context.sql("SELECT * FROM hive.default.t").await.unwrap_err();
    std::fs::write(scratch.path().join("warehouse/t/torn.gz"), "not gzip").unwrap();
    assert!(frame.collect().await.unwrap_err().to_string().contains("withheld"));

    let log = entries(scratch.path());
    let [read, refused, failed] = &log[3..] else { panic!("{log:?}") };
    let brief = |entry: &Value| json!(["user", "statement", "outcome", "rows", "bytes_read"].map(|name| &entry[name]));
    assert_eq!(brief(read), json!(["bob", "SELECT n FROM default.v WHERE (n > 1)", "succeeded", 2, 6]));
    assert_eq!(brief(refused), json!(["bob", "SELECT 1 FROM default.t", "refused", 0, 0]));
    assert!(failed["outcome"] == "failed" && failed["error"].to_string().contains("torn.gz"), "{failed}");
}
