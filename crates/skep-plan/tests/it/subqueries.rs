use crate::harness::{Warehouse, check};

#[test]
fn in_has_three_values() {
    check(&[
        ("SELECT k, k IN (SELECT k FROM u) FROM t", "1 true, 2 NULL, 3 true, NULL NULL"),
        ("SELECT k, k IN (SELECT k FROM u WHERE k > 0) FROM t", "1 true, 2 false, 3 true, NULL NULL"),
        ("SELECT k, k NOT IN (SELECT k FROM u WHERE k > 9) FROM t", "1 true, 2 true, 3 true, NULL true"),
        ("SELECT k FROM t WHERE k IN (SELECT k FROM u)", "1, 3"),
        ("SELECT k FROM t WHERE k NOT IN (SELECT k FROM u)", ""),
        ("SELECT k FROM t WHERE NOT k IN (SELECT k FROM u WHERE k > 0)", "2"),
        ("SELECT k FROM t WHERE k NOT IN (SELECT k FROM u WHERE false)", "1, 2, 3, NULL"),
        ("SELECT k FROM t WHERE v = 'c' OR k IN (SELECT k FROM u) OR k IN (SELECT 2)", "1, 2, 3, NULL"),
        ("SELECT k FROM t WHERE 4 IN (SELECT k FROM u) AND CAST(k AS STRING) IN (SELECT w / 10 FROM u)", "1, 2"),
        ("SELECT k IN (SELECT NULL), NULL IN (SELECT k FROM u) FROM t WHERE k = 1", "NULL NULL"),
    ]);
}

#[test]
fn correlated_in_has_three_values() {
    check(&[
        ("SELECT k, 10 IN (SELECT w FROM u WHERE u.k = t.k) FROM t", "1 true, 2 false, 3 NULL, NULL false"),
        ("SELECT k FROM t WHERE 10 NOT IN (SELECT w FROM u WHERE u.k = t.k)", "2, NULL"),
        ("SELECT k FROM t WHERE 10 NOT IN (SELECT w FROM u WHERE u.k > t.k)", "3, NULL"),
        ("SELECT k FROM t WHERE k IN (SELECT count(*) + 2 FROM u WHERE u.k = t.k)", "2, 3"),
        ("SELECT k FROM t WHERE k IN (SELECT u.k - t.k FROM u)", "2"),
    ]);
}

#[test]
fn quantifiers_have_three_values() {
    check(&[
        ("SELECT k, k > ALL (SELECT k FROM u WHERE k < 3) FROM t", "1 false, 2 true, 3 true, NULL NULL"),
        ("SELECT k, k >= ALL (SELECT k FROM u WHERE k > 9) FROM t", "1 true, 2 true, 3 true, NULL true"),
        ("SELECT k, k > ANY (SELECT k FROM u) FROM t", "1 NULL, 2 true, 3 true, NULL NULL"),
        ("SELECT k, k <> SOME (SELECT k FROM u WHERE k = 1) FROM t", "1 false, 2 true, 3 true, NULL NULL"),
        ("SELECT k, k = ALL (SELECT k FROM u WHERE k = 1) FROM t", "1 true, 2 false, 3 false, NULL NULL"),
        (
            "SELECT k, k <= ALL (SELECT k FROM u WHERE k > 2), k < ANY (SELECT 2) FROM t WHERE k > 1",
            "2 true false, 3 true false",
        ),
        ("SELECT k FROM t WHERE 15 < ANY (SELECT w FROM u WHERE u.k = t.k)", "1"),
    ]);
}

#[test]
fn exists_works_wherever_it_stands() {
    check(&[
        ("SELECT k FROM t WHERE EXISTS (SELECT * FROM u WHERE u.k = t.k)", "1, 3"),
        ("SELECT k FROM t WHERE NOT EXISTS (SELECT t.v FROM u WHERE u.k > t.k + 1 LIMIT 1)", "3, NULL"),
        ("SELECT k FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k <=> t.k AND w > 10)", "1, NULL"),
        ("SELECT k FROM t WHERE EXISTS (SELECT 1 FROM u WHERE t.v = 'a')", "1"),
        ("SELECT k FROM t WHERE EXISTS (SELECT max(w) FROM u WHERE u.k = t.k) AND v = 'b'", "2, 3"),
        (
            "SELECT EXISTS (SELECT 1 FROM u), EXISTS (SELECT 1 FROM u WHERE k > 9), EXISTS (SELECT 1 FROM u LIMIT 0)",
            "true false false",
        ),
        (
            "SELECT k, CASE WHEN EXISTS (SELECT 1 FROM u WHERE u.k = t.k) THEN 'y' ELSE 'n' END FROM t",
            "1 y, 2 n, 3 y, NULL n",
        ),
        ("SELECT sum(IF(EXISTS (SELECT 1 FROM u WHERE u.k = t.k), k, 0)) FROM t", "4"),
        (
            "SELECT k FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.k) OR EXISTS (SELECT 1 \
             FROM u WHERE w = t.k * 20 AND w > 20)",
            "1, 2, 3",
        ),
    ]);
}

#[test]
fn an_aggregate_of_no_rows_keeps_its_value() {
    check(&[
        ("SELECT k, (SELECT count(*) FROM u WHERE u.k = t.k) FROM t", "1 2, 2 0, 3 1, NULL 0"),
        ("SELECT k, (SELECT count(*) + t.k FROM u WHERE u.k > t.k) FROM t", "1 3, 2 4, 3 4, NULL NULL"),
        ("SELECT k FROM t WHERE (SELECT count(w) FROM u WHERE u.k = t.k) = 0", "2, 3, NULL"),
        ("SELECT k, (SELECT nvl(max(w), -1) FROM u WHERE u.k = t.k) FROM t", "1 20, 2 -1, 3 -1, NULL -1"),
        ("SELECT k, (SELECT size(collect_list(w)) FROM u WHERE u.k = t.k) FROM t", "1 2, 2 0, 3 0, NULL 0"),
        ("SELECT k, (SELECT count(*) FROM u WHERE u.k = t.k HAVING count(*) < 2) FROM t", "1 NULL, 2 0, 3 1, NULL 0"),
        ("SELECT k, (SELECT count(*) FROM u WHERE u.k = t.k GROUP BY u.k) FROM t", "1 2, 2 NULL, 3 1, NULL NULL"),
        ("SELECT k, (SELECT count(*) FROM u WHERE t.k IS NULL) FROM t", "1 0, 2 0, 3 0, NULL 5"),
        ("SELECT k, (SELECT sum(w * t.k) FROM u) FROM t", "1 120, 2 240, 3 360, NULL NULL"),
    ]);
}

#[test]
fn a_scalar_subquery_may_give_one_row_for_each_outer_row() {
    let too_many = "error: Execution error: a scalar subquery gave 2 rows, and may give at most one";
    check(&[
        ("SELECT (SELECT w FROM u WHERE k = 4), (SELECT w FROM u WHERE k = 9), (SELECT array(1))", "40 NULL [1]"),
        ("SELECT k FROM t WHERE k = (SELECT k FROM u WHERE k = 1)", too_many),
        ("SELECT (SELECT w FROM u WHERE u.k = t.k) FROM t", too_many),
        ("SELECT k, (SELECT w FROM u WHERE u.k = t.k + 1) FROM t", "1 NULL, 2 NULL, 3 40, NULL NULL"),
        ("SELECT k FROM t WHERE (SELECT w FROM u WHERE u.k = t.k + 1) > 0", "3"),
        ("SELECT k, (SELECT t.k + 1) FROM t", "1 2, 2 3, 3 4, NULL NULL"),
    ]);
}

#[test]
fn correlation_passes_every_operator() {
    check(&[
        (
            "SELECT k, (SELECT w FROM u WHERE u.k = t.k ORDER BY w DESC LIMIT 1) FROM t",
            "1 20, 2 NULL, 3 NULL, NULL NULL",
        ),
        ("SELECT k, (SELECT u.k FROM u WHERE u.k >= t.k ORDER BY u.k LIMIT 1, 1) FROM t", "1 1, 2 4, 3 4, NULL NULL"),
        (
            "SELECT k, (SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY w) n FROM u WHERE u.k >= t.k) x) FROM t",
            "1 4, 2 2, 3 2, NULL NULL",
        ),
        (
            "SELECT k, (SELECT count(*) FROM (SELECT k FROM u WHERE u.k = t.k UNION SELECT 3) x) FROM t",
            "1 2, 2 1, 3 1, NULL 1",
        ),
        (
            "SELECT k, (SELECT count(b.k) FROM u a LEFT JOIN u b ON a.k = b.k AND b.k = t.k) FROM t",
            "1 4, 2 0, 3 1, NULL 0",
        ),
        (
            "SELECT k, (SELECT count(a.k) FROM u a RIGHT JOIN u b ON a.k = b.k AND b.k = t.k) FROM t",
            "1 4, 2 0, 3 1, NULL 0",
        ),
        (
            "SELECT k, (SELECT sum(x) FROM u LATERAL VIEW explode(array(w, t.k)) e AS x WHERE u.k = t.k) FROM t",
            "1 32, 2 NULL, 3 3, NULL NULL",
        ),
        (
            "SELECT k FROM t WHERE EXISTS (SELECT 1 FROM u WHERE EXISTS (SELECT 1 FROM u x \
             WHERE x.k = t.k AND x.w > u.w))",
            "1",
        ),
        (
            "SELECT k FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.k \
             AND w NOT IN (SELECT w * 2 FROM u x WHERE x.k = t.k))",
            "1",
        ),
        (
            "SELECT k, (SELECT count(*) FROM u WHERE w > (SELECT min(w) FROM u x WHERE x.k >= t.k)) FROM t",
            "1 3, 2 1, 3 1, NULL 0",
        ),
    ]);
}

#[test]
fn a_subquery_in_having_sees_keys_and_aggregates() {
    check(&[
        ("SELECT k FROM u GROUP BY k HAVING sum(w) IN (SELECT k * 10 FROM t)", "1"),
        ("SELECT k FROM u GROUP BY k HAVING NOT EXISTS (SELECT 1 FROM t WHERE t.k = u.k)", "4, NULL"),
        ("SELECT k FROM u GROUP BY k HAVING EXISTS (SELECT 1 FROM t WHERE t.k * 10 = max(u.w))", "1"),
        ("SELECT k, (SELECT max(v) FROM t WHERE t.k = u.k) m FROM u GROUP BY k HAVING m = 'b'", "3 b"),
    ]);
}

#[test]
fn an_outer_query_that_is_read_twice_gives_the_same_rows() {
    check(&[
        ("SELECT (SELECT count(*) FROM u WHERE w > x.r) FROM (SELECT rand() r FROM t) x", "4, 4, 4, 4"),
        ("SELECT (SELECT count(*) FROM u WHERE w > x.k) FROM (SELECT k FROM t WHERE k > 0 LIMIT 2) x", "4, 4"),
        (
            "SELECT k FROM t WHERE EXISTS (SELECT 1 FROM (SELECT * FROM u LIMIT 9) x \
             WHERE x.k = t.k AND 0 < (SELECT count(*) FROM u WHERE u.w > x.w))",
            "1",
        ),
    ]);
}

#[test]
fn equalities_make_hash_joins_that_read_each_table_once() {
    for query in [
        "SELECT k FROM t WHERE EXISTS (SELECT 1 FROM u WHERE u.k = t.k AND u.w <> t.k)",
        "SELECT k FROM t WHERE k < (SELECT 0.2 * avg(w) FROM u WHERE u.k = t.k)",
        "SELECT k FROM t WHERE k IN (SELECT k FROM u GROUP BY k HAVING sum(w) > 3)",
    ] {
        let plan = Warehouse::new().explain(query);
        assert_eq!((plan.matches("HashJoinExec").count(), plan.matches("DataSourceExec").count()), (1, 2), "{plan}");
    }
}

#[test]
fn grouping_sets_are_computed_for_each_outer_row() {
    check(&[
        ("SELECT k FROM t WHERE 30 IN (SELECT sum(w) FROM u WHERE u.k = t.k GROUP BY ROLLUP (w))", "1"),
        ("SELECT k FROM t WHERE EXISTS (SELECT w FROM u WHERE u.k = t.k GROUP BY w GROUPING SETS (w, ()))", "1, 3"),
        (
            "SELECT k, (SELECT count(*) FROM u WHERE u.k >= t.k GROUP BY CUBE (u.k, w) HAVING GROUPING__ID = 3) FROM t",
            "1 4, 2 2, 3 2, NULL NULL",
        ),
    ]);
}
