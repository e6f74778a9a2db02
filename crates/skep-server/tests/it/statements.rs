use std::sync::Arc;
use std::time::Duration;

use skep::arrow::array::AsArray;
use skep::arrow::datatypes::DataType;
use skep::datafusion::logical_expr::{Volatility, create_udf};
use skep::functions::{Functions, Signature};
use skep::types::HiveType;
use skep::{Policy, Skep};

use crate::lab::{BOUNDLESS, ENDLESS, Lab, eventually, numbers, refusal, text};

const TRANSPORTS: [&str; 3] = ["", ";auth=noSasl", ";transportMode=http"];

#[tokio::test]
async fn every_type_arrives_as_the_command_line_prints_it() {
    let values = "true, -8Y, 300S, 7, 9007199254740993, CAST(0.1 AS FLOAT), 1e21, CAST(1.5 AS DECIMAL(20,3)), 'café', \
        CAST('v' AS VARCHAR(3)), CAST('c' AS CHAR(3)), unhex('41'), DATE '0001-01-01', \
        TIMESTAMP '9999-12-31 23:59:59.123456789', CAST('2024-01-01 00:00:00' AS TIMESTAMP WITH LOCAL TIME ZONE), \
        INTERVAL '1-2' YEAR TO MONTH, INTERVAL '3' DAY, array(1, NULL), map('k', 1), struct(1, 'x'), \
        create_union(0, 1), NULL";
    let hql = format!("SELECT {values}");
    let printed = Skep::temporary().unwrap().session().execute(&hql).await.unwrap().into_text().await.unwrap();
    let lab = Lab::new().await;
    for transport in TRANSPORTS {
        assert_eq!(text(&lab.connect(transport).await.unwrap(), &hql).await, printed.trim_end().replace('\t', "|"));
    }
}

#[tokio::test]
async fn a_long_result_comes_whole_and_in_order_whatever_the_fetch_size() {
    let lab = Lab::new().await;
    let expected = Vec::from_iter((0..30_000).map(|number| number.to_string())).join("\n");
    for options in [";fetchSize=777", ";fetchSize=1000000;transportMode=http"] {
        assert!(text(&lab.connect(options).await.unwrap(), &numbers(30_000)).await == expected);
    }
}

#[tokio::test]
async fn rows_are_computed_as_they_are_fetched_while_other_statements_run() {
    let lab = Lab::new().await;
    let client = lab.client().await;
    let mut boundless = client.execute(BOUNDLESS).await.unwrap();
    for _ in 0..4 {
        assert!(boundless.fetch().await.unwrap().is_some());
        assert_eq!(text(&client, "SELECT 1").await, "1");
    }
    boundless.cancel().await.unwrap();
    let ended = loop {
        match boundless.fetch().await {
            Ok(Some(_)) => {}
            ended => break ended,
        }
    };
    assert_eq!(refusal(ended), "HY008 the statement was cancelled");
}

#[tokio::test]
async fn a_failure_late_in_a_result_is_an_error_and_not_its_end() {
    let lab = Lab::new().await;
    let hql = format!("SELECT assert_true(i < 50000) FROM ({}) t", numbers(60_000));
    let said = refusal(lab.client().await.query(&hql).await);
    assert!(
        said.starts_with("08S01 Error while processing statement: FAILED: ") && said.contains("assertion failed"),
        "{said}"
    );
}

#[tokio::test]
async fn a_panic_fails_its_own_statement_alone() {
    let udf = create_udf(
        "broken",
        vec![DataType::Int32],
        DataType::Int32,
        Volatility::Volatile,
        Arc::new(|_| panic!("broken")),
    );
    let mut functions = Functions::new();
    functions.register_scalar("broken", Signature { arguments: vec![HiveType::Int], result: HiveType::Int }, udf);
    let warehouse = tempfile::tempdir().unwrap();
    let lab = Lab::on(Skep::builder(&warehouse).functions(functions).open().unwrap(), |builder| builder).await;
    let client = lab.client().await;
    assert!(refusal(client.query("SELECT broken(1)").await).starts_with("HY000 a fault in Skep itself"));
    assert_eq!(text(&client, "SELECT 1").await, "1");
}

#[tokio::test]
async fn each_session_has_its_own_database_settings_and_temporary_tables() {
    let lab = Lab::with(|builder| builder.setting("hive.local.time.zone", "Asia/Tokyo")).await;
    let plain = lab.client().await;
    plain.query("CREATE DATABASE shop").await.unwrap();
    let other = lab.connect("shop?hive.resultset.use.unique.column.names=false#n=42").await.unwrap();
    other.query("CREATE TEMPORARY TABLE t AS SELECT ${n} AS n").await.unwrap();
    assert_eq!(text(&other, "SELECT current_database(), n FROM t").await, "shop|42");
    assert_eq!(text(&plain, "SHOW TABLES IN shop").await, "");
    assert_eq!(text(&plain, "SET hive.local.time.zone").await, "hive.local.time.zone=Asia/Tokyo");
    for (client, label) in [(&plain, "t.n"), (&other, "n")] {
        let mut statement = client.execute("SELECT * FROM (SELECT 1 AS n) t").await.unwrap();
        assert_eq!(statement.wait().await.unwrap()[0].name, label);
    }
    assert!(refusal(lab.connect("nowhere").await).contains("database nowhere does not exist"));
}

#[tokio::test]
async fn reports_have_the_shapes_that_hiveserver2_gives_them() {
    let lab = Lab::new().await;
    let client = lab.client().await;
    client.query("CREATE TABLE t (a INT COMMENT 'one\\ntwo') PARTITIONED BY (p DATE)").await.unwrap();
    let keys = "|NULL|NULL\n# Partition Information|NULL|NULL\n# col_name|data_type|comment\np|date|";
    assert_eq!(text(&client, "DESCRIBE t").await, format!("a|int|one\\ntwo\np|date|\n{keys}"));
    let formatted = text(&client, "DESCRIBE FORMATTED t").await;
    assert!(formatted.starts_with(&format!("a|int|one\\ntwo\n{keys}\n|NULL|NULL\n# Detailed Table")), "{formatted}");
    assert!(formatted.contains("\nDatabase:           |default             |NULL\n"), "{formatted}");
    assert_eq!(text(&client, "SHOW COLUMNS IN t").await, "a\np");
    assert!(text(&client, "SHOW TBLPROPERTIES t ('x')").await.ends_with("property: x|NULL"));
    assert_eq!(text(&client, "SHOW EXTENDED TABLES").await, "t|MANAGED_TABLE");
    assert_eq!(client.execute("SET x").await.unwrap().wait().await.unwrap()[0].name, "set");
    assert_eq!(client.execute("SET x=1").await.unwrap().wait().await.unwrap(), []);
    client.query("DROP MATERIALIZED VIEW IF EXISTS t").await.unwrap();
    assert_eq!(text(&client, "SHOW TABLES;").await, "t");
}

#[tokio::test]
async fn errors_carry_hives_states_and_leave_the_session_usable() {
    let lab = Lab::new().await;
    let client = lab.client().await;
    for (hql, state, words) in [
        ("SELEC 1", "42000", "FAILED: ParseException line 1, column 1"),
        ("SELECT nothing", "42000", "FAILED: SemanticException line 1, column 8: unknown column"),
        ("SELECT * FROM t", "42S02", "SemanticException [Error 10001]: Table not found t: "),
        ("DESCRIBE default.t", "42S02", "Table not found default.t: "),
        ("SELECT 1; CREATE TABLE t (a INT)", "42000", "a call takes one statement"),
        ("!true", "42000", "permission denied"),
    ] {
        let said = refusal(client.query(hql).await);
        assert!(said.starts_with(state) && said.contains(words), "{hql}: {said}");
    }
    assert_eq!(text(&client, "SHOW TABLES").await, "");
}

#[tokio::test]
async fn what_skep_lacks_or_forbids_is_a_wrong_statement_and_no_failure_in_running() {
    let lab = Lab::with(|builder| builder.policy(Policy::default().with_admins(["ada"]))).await;
    let client = lab.connect(";user=ada").await.unwrap();
    for hql in [
        "SET ROLE ADMIN",
        "CREATE TABLE odd AS SELECT 1 AS n",
        "ALTER TABLE odd SET FILEFORMAT INPUTFORMAT 'com.example.In' OUTPUTFORMAT 'com.example.Out'
            SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'",
        "CREATE EXTERNAL TABLE kept (n INT) TBLPROPERTIES ('skep.read.only'='true')",
    ] {
        client.query(hql).await.unwrap();
    }
    for (hql, words) in [
        ("SELECT * FROM odd", "com.example.In is not supported"),
        ("INSERT INTO odd VALUES (1)", "com.example.Out is not supported"),
        ("CREATE EXTERNAL TABLE far (n INT) LOCATION 'ftp://127.0.0.1/far'", "the scheme 'ftp'"),
        ("INSERT INTO kept VALUES (1)", "read-only"),
        ("TRUNCATE TABLE kept", "external table"),
        ("CREATE TABLE twice (n INT, n INT)", "used twice"),
    ] {
        let said = refusal(client.query(hql).await);
        assert!(said.starts_with("42000 Error while compiling") && said.contains(words), "{hql}: {said}");
    }
}

#[tokio::test]
async fn notices_go_to_the_log_of_their_own_statement() {
    let lab = Lab::new().await;
    let client = lab.client().await;
    client.query("CREATE TABLE t AS SELECT 'word' AS a").await.unwrap();
    client.query("SET hive.metastore.disallow.incompatible.col.type.changes=false").await.unwrap();
    client.query("ALTER TABLE t CHANGE a a INT").await.unwrap();
    let (mut doubtful, mut plain) =
        (client.execute("SELECT a FROM t").await.unwrap(), client.execute("SELECT 1").await.unwrap());
    assert_eq!(plain.fetch().await.unwrap().unwrap().column(0).as_string_view().value(0), "1");
    doubtful.wait().await.unwrap();
    assert_eq!(plain.log().await.unwrap(), [""; 0]);
    assert!(doubtful.log().await.unwrap()[0].starts_with("NOTICE: read 1 unparsable value of default.t.a"));
    assert_eq!(doubtful.log().await.unwrap(), [""; 0]);
}

#[tokio::test]
async fn a_cancelled_write_changes_nothing_and_frees_its_table() {
    let lab = Lab::new().await;
    for (number, transport) in TRANSPORTS.into_iter().enumerate() {
        let client = lab.connect(transport).await.unwrap();
        client.query(&format!("CREATE TABLE t{number} AS SELECT 1 AS n")).await.unwrap();
        let endless = ENDLESS.replace("SELECT max", &format!("INSERT OVERWRITE TABLE t{number} SELECT max"));
        let mut write = client.execute(&endless).await.unwrap();
        // Another session's commit must not make this one's look too late to stop.
        lab.client().await.query(&format!("CREATE TABLE other{number} AS SELECT 1")).await.unwrap();
        assert!(tokio::time::timeout(Duration::from_millis(20), write.wait()).await.is_err());
        write.cancel().await.unwrap();
        assert_eq!(refusal(write.wait().await), "HY008 the statement was cancelled");
        client.query(&format!("INSERT INTO t{number} VALUES (2)")).await.unwrap();
        assert_eq!(text(&client, &format!("SELECT sum(n) FROM t{number}")).await, "3");
    }
}

#[tokio::test]
async fn a_statement_stops_when_its_client_goes_away_and_the_query_log_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let lab =
        Lab::on(Skep::builder(folder.path().join("warehouse")).query_log(&log).open().unwrap(), |builder| builder)
            .await;
    let mut socket = lab.socket().await;
    let session = socket.open("ada", "").await;
    let operation = socket.start("ExecuteStatement", session.with(2, ENDLESS).with(4, true)).await;
    socket.call("GetResultSetMetadata", operation.clone()).await.unwrap();
    socket.send("FetchResults", operation.with(2, 0).with(3, 1_i64)).await;
    drop(socket);
    eventually(async || std::fs::read_to_string(&log).unwrap().contains(r#""outcome":"cancelled""#)).await;
}

#[tokio::test]
async fn a_statement_times_out_by_its_work_and_not_by_its_clients_pace() {
    let lab = Lab::limited(|limits| limits.statement = Some(Duration::from_secs(3))).await;
    let client = lab.client().await;
    let mut slowly_read = client.execute(&numbers(60_000)).await.unwrap();
    slowly_read.wait().await.unwrap();
    assert_eq!(refusal(client.query(ENDLESS).await), "HYT00 the statement timed out after 3 seconds");
    let mut rows = 0;
    while let Some(batch) = slowly_read.fetch().await.unwrap() {
        rows += batch.num_rows();
    }
    assert_eq!(rows, 60_000);
}
