//! Groupings and sorts of many rows, which take other paths than those of a few.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::lab::Lab;

const ROWS: usize = 150_000;

/// The keys of a row: in runs, few, scattered with NULLs, unique, and text that is short until late in the file.
fn keys(row: usize) -> [String; 5] {
    let scattered = if row.is_multiple_of(11) { "NULL".into() } else { (row * 7919 % 20_011).to_string() };
    let text = format!("{}{}", row % 5, if row > ROWS - 100 { " and a long tail" } else { "" });
    [(row / 3).to_string(), (row % 7).to_string(), scattered, (row * 7919 % ROWS).to_string(), text]
}

async fn lab() -> Lab {
    let mut lab = Lab::new();
    lab.write("t/rows", String::from_iter((0..ROWS).map(|row| format!("{},{row}\n", keys(row).join(",")))));
    lab.rows(
        "CREATE EXTERNAL TABLE t (k0 BIGINT, k1 TINYINT, k2 INT, k3 INT, k4 STRING, n INT)
         ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' NULL DEFINED AS 'NULL' LOCATION 'counted:/t'",
    )
    .await;
    lab
}

#[tokio::test(flavor = "multi_thread")]
async fn each_shape_of_key_gives_each_group_once() {
    let mut lab = lab().await;
    for chosen in [&[0][..], &[1, 4], &[2], &[3, 1]] {
        let mut groups = BTreeMap::<String, [usize; 2]>::new();
        for (row, keys) in (0..ROWS).map(|row| (row, keys(row))) {
            let [count, sum] =
                groups.entry(Vec::from_iter(chosen.iter().map(|key| &*keys[*key])).join("\t")).or_default();
            (*count, *sum) = (*count + 1, *sum + row);
        }
        let list = Vec::from_iter(chosen.iter().map(|key| format!("k{key}"))).join(", ");
        let found = lab.rows(&format!("SELECT {list}, count(*), sum(n) FROM t GROUP BY {list}")).await;
        let mut found = Vec::from_iter(found.lines());
        found.sort_unstable();
        assert!(groups.iter().map(|(key, [count, sum])| format!("{key}\t{count}\t{sum}")).eq(found), "{list}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_large_sort_gives_each_row_in_order() {
    let mut rows = Vec::from_iter((0..ROWS).map(|row| (std::cmp::Reverse(row % 7), keys(row)[4].clone(), row)));
    rows.sort();
    let expected = rows.iter().fold(String::new(), |mut all, (_, text, row)| {
        writeln!(all, "{text}\t{row}").unwrap();
        all
    });
    assert!(lab().await.rows("SELECT k4, n FROM t ORDER BY k1 DESC, k4, n").await == expected);
}
