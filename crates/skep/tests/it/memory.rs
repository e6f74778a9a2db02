//! Statements that need more than the memory limit give the same rows as without one, or fail with a message.

use std::fmt::Write;
use std::path::Path;

use skep::Skep;

const LIMIT: usize = 8 << 20;

/// `a` and `b` each hold more than the limit. `k` is unique or NULL, `g` has groups of ten, and most of `a`'s `hot`
/// is 0.
fn write_tables(directory: &Path) {
    for (table, first) in [("a", 0), ("b", 5000)] {
        let mut text = String::new();
        for n in first..first + 12_000 {
            let key = if n % 7 == 0 { "\\N".into() } else { n.to_string() };
            let hot = if (table == "a" && n % 10 > 0) || n == 6000 { 0 } else { n };
            writeln!(text, "{n},{key},{},{hot},{n:0800}", n / 10).unwrap();
        }
        std::fs::create_dir(directory.join(table)).unwrap();
        std::fs::write(directory.join(table).join("rows"), text).unwrap();
    }
}

async fn answer(directory: &Path, limit: usize, threads: usize, hql: &str) -> skep::Result<String> {
    let skep = Skep::builder(directory.join("warehouse")).memory_limit(limit).threads(threads).open()?;
    let mut session = skep.session();
    for table in ["a", "b"] {
        let create = format!(
            "CREATE EXTERNAL TABLE IF NOT EXISTS {table} (n INT, k INT, g INT, hot INT, pad STRING)
             ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '{}'",
            directory.join(table).display()
        );
        session.execute(&create).await?;
    }
    session.execute(hql).await?.into_text().await
}

async fn agree(queries: impl IntoIterator<Item = String>) {
    let scratch = tempfile::tempdir().unwrap();
    write_tables(scratch.path());
    for (hql, threads) in queries.into_iter().zip([2, 1, 2].into_iter().cycle()) {
        let limited =
            answer(scratch.path(), LIMIT, threads, &hql).await.unwrap_or_else(|error| panic!("{hql}: {error}"));
        assert_eq!(limited, answer(scratch.path(), 1 << 30, 2, &hql).await.unwrap(), "{hql}");
    }
}

const BOTH: &str = "count(*), sum(a.n), sum(b.n), sum(a.n - b.n), max(a.pad), min(b.pad)";

#[tokio::test(flavor = "multi_thread")]
async fn every_kind_of_join_spills() {
    let outer = ["", "LEFT", "RIGHT", "FULL"]
        .map(|kind| format!("SELECT {BOTH} FROM a {kind} JOIN b ON a.k = b.k AND (a.n + b.n) % 3 > 0"));
    let semi =
        ["SEMI", "ANTI"].map(|kind| format!("SELECT count(*), sum(n) FROM a LEFT {kind} JOIN b ON a.pad = b.pad"));
    let others = [
        format!("SELECT {BOTH} FROM a JOIN b ON a.k <=> b.k AND a.g = b.g"),
        "SELECT count(*) FROM (SELECT a.pad, b.pad AS other FROM a JOIN b ON a.k = b.k LIMIT 70) t".into(),
        "SELECT a.g, count(*), max(a.pad) = max(b.pad) FROM a JOIN b ON a.g = b.g GROUP BY a.g ORDER BY 1".into(),
    ];
    agree(outer.into_iter().chain(semi).chain(others)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_spills_when_most_rows_share_a_key() {
    let sides = [("a", "", "b"), ("a", "LEFT", "b"), ("a", "RIGHT", "b"), ("b", "LEFT", "a"), ("b", "RIGHT", "a")];
    agree(sides.map(|(left, kind, right)| format!("SELECT {BOTH} FROM {left} {kind} JOIN {right} ON a.hot = b.hot")))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_window_takes_a_few_partitions_at_a_time() {
    let scratch = tempfile::tempdir().unwrap();
    write_tables(scratch.path());
    let hql = "SELECT count(*), sum(size), count(DISTINCT size) FROM (
                 SELECT count(*) OVER (PARTITION BY g) AS size
                 FROM a LATERAL VIEW explode(split(space(29), ' ')) e AS x) t";
    assert_eq!(answer(scratch.path(), LIMIT, 2, hql).await.unwrap(), "360000\t108000000\t1\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_spill_fails_and_names_the_limit() {
    let scratch = tempfile::tempdir().unwrap();
    write_tables(scratch.path());
    for hql in ["SELECT size(collect_list(pad)) FROM a", "SELECT pad, count(*) OVER () FROM a"] {
        let error = answer(scratch.path(), LIMIT, 2, hql).await.unwrap_err().to_string();
        assert!(error.contains("out of memory") && error.contains("limit of 8.0 MiB"), "{hql}: {error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frame_moves_over_a_partition_that_does_not_fit() {
    let scratch = tempfile::tempdir().unwrap();
    write_tables(scratch.path());
    let hql = "SELECT sum(size) FROM (SELECT count(*) OVER (ORDER BY n ROWS 2 PRECEDING) AS size
                 FROM a LATERAL VIEW explode(split(space(4), ' ')) e AS x) t";
    assert_eq!(answer(scratch.path(), LIMIT, 2, hql).await.unwrap(), format!("{}\n", 3 * 60_000 - 3));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_shared_rows_of_a_multi_insert_spill() {
    let script = "CREATE TEMPORARY TABLE halves (pad STRING) PARTITIONED BY (half INT);
        FROM (SELECT pad, rand() r FROM a) t
        INSERT INTO halves PARTITION (half = 1) SELECT pad WHERE r < 0.5
        INSERT INTO halves PARTITION (half = 2) SELECT pad WHERE r >= 0.5;
        SELECT count(*), sum(CAST(pad AS INT)) FROM halves";
    agree([script.into()]).await;
}
