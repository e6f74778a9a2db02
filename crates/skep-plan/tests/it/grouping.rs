use crate::harness::{Warehouse, check};

#[test]
fn an_expression_matches_a_key_however_it_is_spelt() {
    check(&[
        ("SELECT (T.K + 1) * 2, count(*) FROM t WHERE k < 3 GROUP BY k+1", "4 1, 6 1"),
        ("SELECT (k % 2 + 1) * w, w FROM u WHERE k = 1 GROUP BY (k % 2 + 1) * w, k % 2, w", "20 10, 40 20"),
        ("SELECT k / 2, k / 2 + 1 FROM u WHERE k = 1 GROUP BY k / 2", "0.5 1.5"),
        ("SELECT * FROM t WHERE k = 1 GROUP BY v, k, v", "1 a"),
        ("SELECT floor(rand()), count(*) FROM t GROUP BY floor(rand())", "0 4"),
        ("SELECT named_struct('a', count(*)) FROM t GROUP BY 'a'", "{\"a\":4}"),
        (
            "SELECT DISTINCT CASE WHEN k <> w AND k + w IS NOT NULL AND w = k * 10 THEN k ELSE 0 END * 2 FROM u",
            "0, 2, 8",
        ),
        ("SELECT DISTINCT v, v FROM t", "a a, b b, c c"),
        ("SELECT DISTINCT count(*) FROM t GROUP BY v", "1, 2"),
    ]);
}

#[test]
fn a_number_is_a_constant_unless_positions_are_on() {
    check(&[("SELECT count(*) FROM t GROUP BY 1", "4"), ("SELECT count(*) FROM t WHERE k > 9 GROUP BY 1", "")]);
    Warehouse::new().set("hive.groupby.position.alias", "true").check(&[
        ("SELECT count(*), k > 1 FROM t GROUP BY 2", "1 NULL, 1 false, 2 true"),
        ("SELECT *, count(*) FROM t WHERE k = 1 GROUP BY 2, 1", "1 a 1"),
    ]);
}

#[test]
fn having_prefers_a_key_to_an_alias() {
    check(&[
        ("SELECT v, sum(k) AS k FROM t GROUP BY v HAVING k > 1", "b 5"),
        ("SELECT v AS k FROM t GROUP BY v, k HAVING k > 1", "b, b"),
        ("SELECT count(*) n FROM t HAVING n > 1 AND max(k) = 3", "4"),
    ]);
}

#[test]
fn a_false_filter_removes_the_row_of_a_total() {
    check(&[
        ("SELECT count(*) FROM t HAVING 1 = 0", ""),
        ("SELECT * FROM (SELECT 'a' tag, count(*) FROM t) x WHERE tag = 'b'", ""),
        ("SELECT * FROM (SELECT 'a' tag, v, count(*) FROM t GROUP BY ROLLUP (v)) x WHERE tag = 'b'", ""),
    ]);
}

#[test]
fn a_constant_in_no_row_is_not_aggregated() {
    check(&[
        ("SELECT count(DISTINCT c) FROM (SELECT 1 c FROM t WHERE k > 9) x", "0"),
        ("SELECT max(c) FROM (SELECT 1 c FROM t WHERE k > 9) x", "NULL"),
        ("SELECT count(DISTINCT c) FROM (SELECT CAST(NULL AS INT) c FROM t) x", "0"),
    ]);
}

#[test]
fn grouping_bits_follow_the_list_of_keys() {
    check(&[
        ("SELECT v, grouping__id, count(*) FROM t GROUP BY v WITH ROLLUP", "NULL 1 4, a 0 1, b 0 2, c 0 1"),
        (
            "SELECT k, v, grouping__id, grouping(v, k) FROM t WHERE k = 1 GROUP BY CUBE (k, v)",
            "1 NULL 1 2, 1 a 0 0, NULL NULL 3 3, NULL a 2 1",
        ),
        (
            "SELECT k, v, grouping__id FROM t WHERE k = 1 GROUP BY k, k + 1, v GROUPING SETS (v, (v, k))",
            "1 a 2, NULL a 6",
        ),
        (
            "SELECT k + 1, sum(k), grouping(k + 1) FROM t WHERE k = 1 GROUP BY GROUPING SETS ((k + 1), ())",
            "2 1 0, NULL 1 1",
        ),
        ("SELECT v, count(*) FROM t WHERE k > 9 GROUP BY v GROUPING SETS (v, (), ())", "NULL 0"),
        ("SELECT v, count(*), grouping__id FROM t GROUP BY v GROUPING SETS (())", "NULL 4 1"),
        ("SELECT v FROM t WHERE k = 1 GROUP BY v GROUPING SETS (v, v, ())", "NULL, a"),
        ("SELECT * FROM (SELECT k, count(*) FROM t GROUP BY ROLLUP (k)) x WHERE k IS NULL", "NULL 1, NULL 4"),
        ("SELECT a, b FROM (SELECT k a, k b FROM t WHERE k = 1) x GROUP BY ROLLUP (a, b)", "1 1, 1 NULL, NULL NULL"),
        ("SELECT grouping(v) FROM t WHERE k = 1 GROUP BY v", "0"),
        ("SELECT 1 FROM t GROUP BY ()", "1"),
    ]);
}

#[test]
fn a_key_stops_being_unique_when_its_rows_are_repeated() {
    check(&[
        (
            "SELECT k, count(*) FROM (SELECT k FROM t WHERE k = 1 GROUP BY k) g \
             LATERAL VIEW explode(array(k, 7)) e AS x GROUP BY k, x",
            "1 1, 1 1",
        ),
        (
            "SELECT m, count(*) FROM (SELECT k % 2 m, k FROM (SELECT k FROM t WHERE k > 0 \
             GROUP BY k) a) b GROUP BY m, k",
            "0 1, 1 1, 1 1",
        ),
        (
            "SELECT g.k, count(*) FROM t LEFT JOIN (SELECT k, max(w) m FROM u \
             GROUP BY k) g ON t.k <=> g.k GROUP BY g.k, m",
            "1 1, 3 1, NULL 1, NULL 1",
        ),
    ]);
}

#[test]
fn a_limited_distinct_runs_over_rows_that_a_window_sorted() {
    let ranked = "SELECT u.k, rank() OVER (ORDER BY u.k) n FROM t LEFT JOIN u ON t.k = u.k";
    let query =
        format!("SELECT count(*) FROM (SELECT DISTINCT k FROM ({ranked}) x WHERE n < 9 AND k IN (1, 3) LIMIT 5) y");
    check(&[(&query, "2")]);
}
