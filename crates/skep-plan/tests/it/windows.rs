use crate::harness::{Warehouse, check};

#[test]
fn frames_count_rows_or_peers() {
    check(&[
        ("SELECT k, sum(k) OVER (ORDER BY v), count(*) OVER () FROM t", "1 1 4, 2 6 4, 3 6 4, NULL 6 4"),
        (
            "SELECT k, sum(k) OVER (ORDER BY k ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) FROM t",
            "1 5, 2 3, 3 NULL, NULL NULL",
        ),
        ("SELECT k, count(*) OVER (ORDER BY k DESC RANGE 1 PRECEDING) FROM t", "1 2, 2 2, 3 1, NULL 1"),
        ("SELECT k, count(DISTINCT v) OVER (ORDER BY k) FROM t", "1 1, 2 2, 3 2, NULL 3"),
        ("SELECT k, rank() OVER (), count(*) OVER (PARTITION BY 1 ORDER BY 1) FROM t WHERE k < 3", "1 1 2, 2 1 2"),
        (
            "SELECT k, rank() OVER (PARTITION BY v ORDER BY v, k), sum(k) OVER (ORDER BY k, k DESC) \
             FROM t WHERE v = 'b'",
            "2 1 2, 3 2 5",
        ),
    ]);
}

#[test]
fn a_range_is_measured_in_the_keys_own_unit() {
    let rows = "VALUES (1Y n, 0.5 d, DATE '2020-01-01' day, TIMESTAMP '2020-01-01 00:00:00' at), \
        (2Y, 1.5, DATE '2020-01-02', TIMESTAMP '2020-01-01 00:00:01.5'), \
        (127Y, 2.6, DATE '2020-01-04', TIMESTAMP '2020-01-01 00:00:02.5')";
    Warehouse::new().table("r", rows).check(&[
        ("SELECT n, count(*) OVER (ORDER BY n RANGE BETWEEN CURRENT ROW AND 1000 FOLLOWING) FROM r", "1 3, 127 1, 2 2"),
        ("SELECT n, count(*) OVER (ORDER BY d RANGE 1 PRECEDING) FROM r", "1 1, 127 1, 2 2"),
        ("SELECT n, count(*) OVER (ORDER BY CAST(d AS FLOAT) RANGE 1 PRECEDING) FROM r", "1 1, 127 1, 2 2"),
        ("SELECT n, count(*) OVER (ORDER BY day RANGE 1 PRECEDING) FROM r", "1 1, 127 1, 2 2"),
        ("SELECT n, count(*) OVER (ORDER BY at RANGE 1 PRECEDING) FROM r", "1 1, 127 2, 2 1"),
    ]);
}

#[test]
fn windows_see_groups_and_each_other() {
    check(&[
        (
            "SELECT v, rank() OVER (ORDER BY count(*) DESC), sum(count(*)) OVER () FROM t GROUP BY v HAVING v < 'c'",
            "a 2 3, b 1 3",
        ),
        (
            "SELECT k, sum(k) OVER (w ROWS 1 PRECEDING) FROM t WINDOW p AS (PARTITION BY v), w AS (p ORDER BY k)",
            "1 1, 2 2, 3 5, NULL NULL",
        ),
        ("SELECT k, max(row_number() OVER (ORDER BY k)) OVER (PARTITION BY v) FROM t", "1 1, 2 3, 3 3, NULL 4"),
        ("SELECT k, sum(k - lag(k)) OVER (ORDER BY k) FROM t", "1 NULL, 2 1, 3 2, NULL 2"),
        (
            "SELECT k, row_number() OVER (ORDER BY k) IN (SELECT k FROM u WHERE k > 0) FROM t",
            "1 true, 2 false, 3 true, NULL true",
        ),
    ]);
}

#[test]
fn qualify_filters_after_windows() {
    check(&[
        ("SELECT k FROM t QUALIFY row_number() OVER (PARTITION BY v ORDER BY k DESC) = 1", "1, 3, NULL"),
        ("SELECT k, count(*) OVER () n FROM t QUALIFY n = 4 AND k = 2", "2 4"),
        ("SELECT v FROM t GROUP BY v QUALIFY rank() OVER (ORDER BY count(*) DESC) = 1", "b"),
    ]);
}
