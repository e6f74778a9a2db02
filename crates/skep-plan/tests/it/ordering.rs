use crate::harness::{Warehouse, check};

#[test]
fn order_by_takes_aliases_positions_and_other_columns() {
    Warehouse::new().check_in_order(&[
        ("SELECT -k AS k FROM t ORDER BY k", "-3, -2, -1, NULL"),
        ("SELECT -k AS k FROM t ORDER BY t.k", "-1, -2, -3, NULL"),
        ("SELECT v, k FROM t ORDER BY 1 DESC, 2 LIMIT 1, 2", "b 2, b 3"),
        ("SELECT max(k) OVER (ORDER BY k DESC) m FROM t ORDER BY m", "3, 3, 3, NULL"),
        ("SELECT v FROM t ORDER BY k % 2, k DESC", "b, b, a, c"),
        ("SELECT v FROM t GROUP BY v ORDER BY sum(k) DESC NULLS LAST", "b, a, c"),
        ("SELECT DISTINCT k / 2 FROM u ORDER BY -(k / 2) LIMIT 2", "2.0, 1.5"),
        ("SELECT k FROM t UNION SELECT w FROM u ORDER BY k DESC NULLS LAST LIMIT 2", "50, 40"),
        ("(SELECT k FROM t ORDER BY k LIMIT 2) ORDER BY 1 DESC", "2, 1"),
        ("SELECT k FROM t GROUP BY k ORDER BY k LIMIT 2, 9999999999999", "3, NULL"),
        ("SELECT k FROM t GROUP BY k ORDER BY max(v) DESC LIMIT 1", "NULL"),
        ("SELECT DISTINCT 1 FROM t LIMIT 9999999999999", "1"),
        ("SELECT max(k) m FROM t GROUP BY v ORDER BY m LIMIT 9999999999999", "1, 3, NULL"),
    ]);
}

#[test]
fn a_constant_that_a_join_or_a_rollup_makes_null_is_still_sorted() {
    let flagged = |query: &str| query.replace("FLAGGED", "(SELECT 1 flag, k FROM u WHERE w IS NULL) x ON t.k = x.k");
    Warehouse::new().check_in_order(&[
        (&flagged("SELECT flag FROM t JOIN FLAGGED ORDER BY flag"), "1"),
        (&flagged("SELECT flag FROM t JOIN FLAGGED LEFT ANTI JOIN u ON flag <=> u.w ORDER BY flag"), "1"),
        (&flagged("SELECT flag FROM t LEFT JOIN FLAGGED ORDER BY flag DESC"), "NULL, NULL, NULL, 1"),
        (&flagged("SELECT flag, count(*) FROM t LEFT JOIN FLAGGED GROUP BY flag ORDER BY flag"), "1 1, NULL 3"),
        (&flagged("SELECT count(*) OVER (PARTITION BY flag) n FROM t LEFT JOIN FLAGGED ORDER BY n"), "1, 3, 3, 3"),
        ("SELECT k, w FROM u WHERE k = 1 GROUP BY ROLLUP (k, w) ORDER BY k DESC, w", "NULL NULL, 1 10, 1 20, 1 NULL"),
    ]);
}

#[test]
fn keys_that_are_equal_until_a_grouping_set_makes_one_null_are_sorted_each_by_itself() {
    for equal in [
        "(SELECT k a, k b FROM t WHERE k < 3) x",
        "(SELECT t.k a, o.k b FROM t JOIN t o ON t.k = o.k WHERE t.k < 3) x",
        "(SELECT * FROM (SELECT min(k) a, max(k) b FROM t WHERE k < 3 GROUP BY k) g WHERE a = b) x",
    ] {
        let rollup = |order: &str| format!("SELECT a, b FROM {equal} GROUP BY ROLLUP (a, b) ORDER BY {order}");
        Warehouse::new().check_in_order(&[
            (&rollup("b, a"), "1 1, 2 2, 1 NULL, 2 NULL, NULL NULL"),
            (&rollup("a, b DESC"), "1 NULL, 1 1, 2 NULL, 2 2, NULL NULL"),
            (
                &format!("SELECT count(*) OVER (PARTITION BY b) n FROM {equal} GROUP BY ROLLUP (a, b) ORDER BY n"),
                "1, 1, 3, 3, 3",
            ),
        ]);
    }
}

#[test]
fn a_key_that_equals_a_function_of_itself_can_part_and_sort_rows() {
    let rows = "FROM t LEFT JOIN u ON t.k = u.k WHERE coalesce(u.k, t.k) = t.k";
    Warehouse::new().check_in_order(&[
        (&format!("SELECT count(*) OVER (PARTITION BY t.k, u.k) n {rows} ORDER BY n"), "1, 1, 2, 2"),
        (&format!("SELECT rank() OVER (PARTITION BY t.k ORDER BY u.k, w) n {rows} ORDER BY n"), "1, 1, 1, 2"),
        (&format!("SELECT t.k, u.k, count(*) {rows} GROUP BY t.k, u.k ORDER BY t.k DESC"), "3 3 1, 2 NULL 1, 1 1 2"),
    ]);
}

#[test]
fn nulls_are_greatest_unless_the_setting_says_otherwise() {
    let (up, down) = ("SELECT k FROM t ORDER BY k", "SELECT k FROM t SORT BY k DESC");
    let clustered = ("SELECT k FROM t CLUSTER BY k", "NULL, 1, 2, 3");
    Warehouse::new().check_in_order(&[(up, "1, 2, 3, NULL"), (down, "NULL, 3, 2, 1"), clustered]);
    let warehouse = Warehouse::new().set("hive.default.nulls.last", "false");
    warehouse.check_in_order(&[(up, "NULL, 1, 2, 3"), (down, "3, 2, 1, NULL"), clustered]);
}

#[test]
fn a_sorted_subquery_feeds_what_can_see_its_order() {
    let sorted = |query: &str| query.replace("SORTED", "(SELECT k, w FROM u DISTRIBUTE BY k SORT BY w DESC) s");
    Warehouse::new().check_in_order(&[
        (&sorted("SELECT k FROM SORTED WHERE k > 0"), "3, 4, 1, 1"),
        (&sorted("SELECT k FROM SORTED LIMIT 2"), "3, NULL"),
        (&sorted("SELECT collect_list(k), collect_set(k) FROM (SELECT k FROM SORTED) x"), "[3,4,1,1] [3,4,1]"),
        (&sorted("SELECT k, row_number() OVER () FROM SORTED"), "3 1, NULL 2, 4 3, 1 4, 1 5"),
        (&sorted("SELECT TRANSFORM (w) USING 'cat' AS x FROM SORTED"), "20, 10, NULL, 40, 50"),
    ]);
}

#[test]
fn collect_list_keeps_the_order_across_many_batches() {
    let digits = "explode(array(3, 1, 4, 0, 5, 9, 2, 6, 8, 7))";
    let views: String = ["a", "b", "c", "d"].map(|name| format!(" LATERAL VIEW {digits} {name}")).concat();
    let numbers = format!("SELECT k, a.col * 1000 + b.col * 100 + c.col * 10 + d.col AS n FROM t {views}");
    Warehouse::new().table("numbers", &numbers).check(&[(
        "SELECT g, size(l), l = sort_array(l) FROM \
         (SELECT g, collect_list(n) l FROM (SELECT n % 2 g, n FROM numbers DISTRIBUTE BY g SORT BY n) s GROUP BY g) x",
        "0 20000 true, 1 20000 true",
    )]);
}

#[test]
fn a_script_is_ordered_and_cut_by_its_output() {
    Warehouse::new()
        .check_in_order(&[("FROM u MAP w, k USING 'cat' AS (a INT, b STRING) SORT BY a LIMIT 2", "10 1, 20 1")]);
    check(&[("SELECT value FROM (SELECT TRANSFORM (v, count(*)) USING 'cat' FROM t GROUP BY v) x", "1, 1, 2")]);
}
