//! Several programs on one warehouse.

use crate::program::Scratch;

#[test]
fn processes_that_create_and_write_at_once_lose_nothing() {
    let scratch = Scratch::new();
    std::thread::scope(|threads| {
        for writer in 0..4 {
            let inserts: String = (0..5).map(|n| format!("INSERT INTO t VALUES ({writer}, {n});")).collect();
            let script = format!(
                "CREATE TABLE IF NOT EXISTS t (writer INT, n INT); {inserts} INSERT OVERWRITE TABLE t SELECT * FROM t"
            );
            let scratch = &scratch;
            threads.spawn(move || scratch.rows(&script));
        }
    });
    assert_eq!(scratch.rows("SELECT count(*), count(DISTINCT writer, n) FROM t"), "20\t20\n");
}

#[test]
fn a_temporary_table_ends_with_its_process() {
    let scratch = Scratch::new();
    let described = scratch.rows("CREATE TEMPORARY TABLE t AS SELECT 1 AS n; SELECT INPUT__FILE__NAME FROM t");
    let file = described.trim_end().strip_prefix("file:").unwrap();
    assert!(!std::path::Path::new(file).exists());
    assert_eq!(scratch.rows("SHOW TABLES"), "");
}
