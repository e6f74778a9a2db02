//! Inserts into more partitions than are written at a time.

use std::fmt::Write;

use crate::lab::Lab;

/// Enough files for every thread to get some, each with rows of every partition.
async fn lab(partitions: usize) -> Lab {
    let mut lab = Lab::new();
    for file in 0..4 {
        let mut rows = String::new();
        for row in 0..partitions * 2 {
            let _ = writeln!(rows, "{}\x01{}", row * 4 + file, row * 7 % partitions);
        }
        lab.write(&format!("warehouse/source/{file}"), rows);
    }
    lab.rows("CREATE TABLE source (n INT, p INT); SET mapreduce.input.fileinputformat.split.maxsize=20000").await;
    (0..70).for_each(|file| lab.write(&format!("warehouse/source/empty{file}"), ""));
    lab
}

fn file_counts(lab: &Lab, table: &str) -> Vec<usize> {
    let partitions = std::fs::read_dir(lab.path("warehouse").join(table)).unwrap();
    partitions.map(|partition| std::fs::read_dir(partition.unwrap().path()).unwrap().count()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn unsorted_rows_reach_their_partitions_in_few_files() {
    let mut lab = lab(400).await;
    let columns = "n, if(n % 3 = 0, NULL, repeat(n, 5)), map(n, array(n / 3, NULL)), named_struct('d', n * 0.5BD)";
    lab.rows(&format!(
        "CREATE TABLE t (n INT, s STRING, m MAP<INT, ARRAY<DOUBLE>>, r STRUCT<d: DECIMAL(12,1)>) PARTITIONED BY (p INT);
         INSERT INTO t SELECT {columns}, p FROM source"
    ))
    .await;
    let written = lab.rows("SELECT * FROM t ORDER BY n").await;
    assert!(written == lab.rows(&format!("SELECT {columns}, p FROM source ORDER BY n")).await);
    let counts = file_counts(&lab, "t");
    assert_eq!(counts.len(), 400);
    assert!(counts.iter().filter(|files| **files > 1).count() <= 128, "{counts:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_compressed_file_of_a_sorted_insert_is_sorted() {
    let mut lab = lab(50).await;
    lab.rows(
        "SET hive.exec.compress.output=true; CREATE TABLE t (n INT) PARTITIONED BY (p INT);
         INSERT INTO t SELECT n, p FROM source SORT BY n DESC",
    )
    .await;
    let rows = lab.rows("SELECT input__file__name, n FROM t").await;
    let rows: Vec<(_, i32)> =
        rows.lines().filter_map(|row| row.split_once('\t')).map(|(file, n)| (file, n.parse().unwrap())).collect();
    assert_eq!(rows.len(), 400);
    assert!(rows.is_sorted_by(|a, b| a.0 != b.0 || a.1 > b.1));
}
