//! The cluster gives what one process gives.

use skep::{Session, Skep};

use crate::lab::{Lab, TABLES, attempt, has_staged_files, run};

async fn local() -> Session {
    let mut session = Skep::temporary().unwrap().session();
    run(&mut session, TABLES).await;
    session
}

fn sorted(rows: &str) -> Vec<&str> {
    let mut rows = Vec::from_iter(rows.lines());
    rows.sort_unstable();
    rows
}

#[tokio::test(flavor = "multi_thread")]
async fn each_kind_of_operator_gives_the_local_rows_from_several_partitions() {
    let mut queries = Vec::from(
        [
            "SELECT count(*) FROM big",
            "SELECT k, count(DISTINCT s), avg(id), sort_array(collect_set(id % 3)) FROM big GROUP BY k WITH ROLLUP",
            "SELECT id, rank() OVER (PARTITION BY k ORDER BY s), lag(k) IGNORE NULLS OVER (ORDER BY id) FROM big",
            "SELECT b.id, s.k FROM big b CROSS JOIN small s WHERE b.id < 30",
            "SELECT id FROM big WHERE k NOT IN (SELECT k FROM small)",
            "SELECT k FROM small WHERE k NOT IN (SELECT k FROM big WHERE id > 557)",
            "SELECT k FROM small s WHERE NOT EXISTS (SELECT 1 FROM big b WHERE b.k = s.k AND b.id > 590)",
            "SELECT k, (SELECT max(id) FROM big b WHERE b.k < s.k) FROM small s",
            "SELECT k, count(*) FROM big GROUP BY k UNION ALL SELECT 1, 2 UNION ALL SELECT b.k, b.id FROM big b
                 FULL JOIN small s ON b.k = s.k UNION ALL SELECT k, 0 FROM small",
            "SELECT k FROM big INTERSECT ALL SELECT k FROM small",
            "WITH t AS (SELECT k, sum(id / 7) AS v FROM big GROUP BY k)
                 SELECT k FROM t WHERE v = (SELECT max(v) FROM t)",
            "SELECT count(*), count(m) FROM (SELECT (SELECT count(*) FROM small s WHERE s.k < r.x) AS m
                 FROM (SELECT rand() * 30 AS x FROM big) r) t",
            "SELECT id, w, map(w, named_struct('k', k)), create_union(0, id, s)
                 FROM big LATERAL VIEW explode(split(s, ' ')) v AS w",
        ]
        .map(String::from),
    );
    for kind in ["INNER", "LEFT", "RIGHT", "FULL"] {
        queries.push(format!("SELECT b.id, s.name FROM small s {kind} JOIN big b ON b.k = s.k"));
        queries.push(format!("SELECT b.id, s.k FROM small s {kind} JOIN big b ON b.id < s.k - 3"));
    }
    let lab = Lab::new().await;
    let (mut remote, mut local) = (lab.client().await, local().await);
    for query in &queries {
        let plan = run(&mut remote, &format!("EXPLAIN {query}")).await;
        let stages = plan.split_once("partitions_by_stage=").and_then(|(_, rest)| rest.lines().next());
        assert!(stages.is_some_and(|stages| stages.contains(['3', '4', '5', '6', '7', '8', '9'])), "{plan}");
        assert_eq!(sorted(&run(&mut remote, query).await), sorted(&run(&mut local, query).await), "{query}");
    }
    assert!(lab.executors.iter().all(|executor| executor.lines_with("done") > 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn rows_keep_the_order_of_their_files_or_of_the_query() {
    let lab = Lab::new().await;
    let (mut remote, mut local) = (lab.client().await, local().await);
    for query in [
        "SELECT id, upper(s), BLOCK__OFFSET__INSIDE__FILE FROM big WHERE k != 3",
        "SELECT id FROM big LIMIT 5 OFFSET 400",
        "SELECT id, rand(7) FROM big",
        "SELECT s, id FROM big ORDER BY s DESC, id",
        "SELECT k, sum(id) AS total FROM big GROUP BY k ORDER BY total DESC LIMIT 4",
        "SELECT count(DISTINCT n)
             FROM (SELECT surrogate_key() AS n FROM (SELECT k FROM big UNION ALL SELECT k FROM small) u) t",
    ] {
        assert_eq!(run(&mut remote, query).await, run(&mut local, query).await, "{query}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn writes_and_changes_leave_the_local_rows() {
    let lab = Lab::new().await;
    let (mut remote, mut local) = (lab.client().await, local().await);
    for layout in [
        "STORED AS PARQUET",
        "CLUSTERED BY (s) INTO 5 BUCKETS",
        "CLUSTERED BY (s) SORTED BY (id) INTO 2 BUCKETS",
        "STORED AS ORC TBLPROPERTIES ('transactional'='true')",
        "CLUSTERED BY (s) INTO 4 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true')",
    ] {
        let script = format!(
            "DROP TABLE IF EXISTS t;
            CREATE TABLE t (id INT CHECK (id >= 0), s STRING) PARTITIONED BY (p INT) {layout};
            FROM big INSERT INTO t SELECT id, s, k % 3 WHERE id < 500
                INSERT INTO t PARTITION (p = 9) SELECT id, s WHERE id >= 500;
            DELETE FROM t WHERE id % 10 = 0;
            UPDATE t SET id = id + 1000 WHERE id % 7 IN (SELECT k FROM small);
            MERGE INTO t USING (SELECT id * 3 AS id FROM big) b ON t.id = b.id WHEN MATCHED AND t.p = 1 THEN DELETE
                WHEN MATCHED THEN UPDATE SET id = t.id + 5000
                WHEN NOT MATCHED THEN INSERT VALUES (b.id, 'new', b.id % 2);
            SELECT * FROM t"
        );
        assert_eq!(sorted(&run(&mut remote, &script).await), sorted(&run(&mut local, &script).await), "{layout}");
        let sample = "SELECT * FROM t TABLESAMPLE (BUCKET 2 OUT OF 4 ON s) WHERE s = 'a longer text 8' OR id > 5500";
        assert_eq!(sorted(&run(&mut remote, sample).await), sorted(&run(&mut local, sample).await), "{layout}");
        if layout.contains("transactional") {
            let repeated = "SELECT count(*) - count(DISTINCT p, ROW__ID.writeid, ROW__ID.bucketid, ROW__ID.rowid)
                FROM t WHERE p >= 0";
            assert_eq!(run(&mut remote, repeated).await, "0\n");
        }
        assert!(!has_staged_files(&lab.warehouse.path().join("t")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_fails_as_it_does_locally_and_leaves_nothing() {
    let lab = Lab::new().await;
    let (mut remote, mut local) = (lab.client().await, local().await);
    let setup = "CREATE TABLE t (id INT NOT NULL) PARTITIONED BY (p INT); INSERT INTO t VALUES (1, 1)";
    for session in [&mut remote, &mut local] {
        run(session, setup).await;
    }
    for statement in [
        "INSERT INTO t SELECT k, 1 FROM big",
        // No partition of the source has two matches, or more than the limit of partitions.
        "MERGE INTO t USING (SELECT id FROM big WHERE id IN (2, 598)) b ON t.id < b.id WHEN MATCHED THEN DELETE",
        "SET hive.exec.max.dynamic.partitions=5; INSERT INTO t SELECT id, id DIV 100 FROM big",
        "SET hive.error.on.empty.partition=true; INSERT INTO t SELECT id, id FROM big WHERE id < 0",
    ] {
        let (there, here) =
            (attempt(&mut remote, statement).await.unwrap_err(), attempt(&mut local, statement).await.unwrap_err());
        assert!(there.starts_with(&here), "{there}\n{here}");
    }
    assert_eq!(run(&mut remote, "SELECT * FROM t").await, "1\t1\n");
    assert!(!has_staged_files(&lab.warehouse.path().join("t")));
}

#[tokio::test(flavor = "multi_thread")]
async fn new_files_have_their_partitions_own_format_and_place() {
    let (lab, elsewhere) = (Lab::new().await, tempfile::tempdir().unwrap());
    let script = format!(
        "CREATE TABLE t (id INT) PARTITIONED BY (p INT);
        ALTER TABLE t ADD PARTITION (p = 0) LOCATION '{}' PARTITION (p = 1);
        ALTER TABLE t PARTITION (p = 1) SET FILEFORMAT ORC;
        INSERT INTO t SELECT id, id % 3 FROM big;
        SELECT p, count(id), sum(id) FROM t GROUP BY p ORDER BY p",
        elsewhere.path().display()
    );
    assert_eq!(run(&mut lab.client().await, &script).await, "0\t200\t59700\n1\t200\t59900\n2\t200\t60100\n");
    assert_eq!(elsewhere.path().read_dir().unwrap().count(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn unparsable_values_and_bytes_are_counted_once_over_all_tasks() {
    let lab = Lab::new().await;
    let mut session = lab.client().await;
    let place = lab.warehouse.path().join("big");
    run(&mut session, &format!("CREATE EXTERNAL TABLE odd (id INT, k INT, s INT) LOCATION '{}'", place.display()))
        .await;
    session.monitor().take_notices();
    assert_eq!(run(&mut session, "SELECT count(s) FROM odd").await, "0\n");
    let notices = Vec::from_iter(session.monitor().take_notices().iter().map(ToString::to_string));
    assert_eq!(
        notices.iter().filter(|text| text.starts_with("read 600 unparsable values of default.odd.s")).count(),
        1,
        "{notices:?}"
    );
    let progress = session.monitor().progress();
    assert!(progress.bytes_read > 0 && progress.bytes_read == progress.bytes_total, "{progress:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_needs_the_client_runs_there_and_says_so() {
    let lab = Lab::with_executors(0, |builder| builder).await;
    let mut session = lab.client().await;
    assert!(run(&mut session, "EXPLAIN SELECT 1").await.contains("ClientExec"));
    let list = lab.warehouse.path().join("list");
    std::fs::write(&list, "4\n").unwrap();
    for (query, tie) in [
        ("SELECT TRANSFORM (k) USING 'cat' AS k FROM small WHERE k = 4".into(), "TRANSFORM"),
        (format!("SELECT k FROM small WHERE in_file(string(k), '{}')", list.display()), "in_file"),
    ] {
        assert_eq!(run(&mut session, &query).await, "4\n");
        let notices = session.monitor().take_notices();
        assert!(matches!(&notices[..], [skep::Notice::OnClient(reason)] if reason == tie), "{notices:?}");
    }
}
