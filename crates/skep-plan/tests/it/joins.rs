use crate::harness::{Warehouse, check};

#[test]
fn each_kind_of_join_keeps_its_rows() {
    check(&[
        ("SELECT v, w FROM t JOIN u ON t.k = u.k", "a 10, a 20, b NULL"),
        ("SELECT v, w FROM t LEFT JOIN u ON t.k = u.k AND v = 'a' AND w > 10", "a 20, b NULL, b NULL, c NULL"),
        ("SELECT v, w FROM t RIGHT JOIN u ON t.k = u.k WHERE w > 10", "NULL 40, NULL 50, a 20"),
        (
            "SELECT t.k, u.k FROM t FULL JOIN u ON t.k > u.k + 1",
            "1 NULL, 2 NULL, 3 1, 3 1, NULL 3, NULL 4, NULL NULL, NULL NULL",
        ),
        ("SELECT * FROM t LEFT SEMI JOIN u ON t.k = u.k", "1 a, 3 b"),
        ("SELECT * FROM t LEFT ANTI JOIN u ON t.k = u.k", "2 b, NULL c"),
        ("SELECT w FROM t LEFT JOIN u ON t.k = u.k WHERE coalesce(t.k, t.k) = 3", "NULL"),
        ("SELECT count(*) FROM t JOIN u", "20"),
        ("SELECT count(*) FROM t a LEFT JOIN (t b JOIN u ON b.k = u.k) ON a.k = b.k", "5"),
    ]);
}

#[test]
fn null_safe_keys_do_not_change_other_keys() {
    check(&[
        ("SELECT v, w FROM t JOIN u ON t.k <=> u.k", "a 10, a 20, b NULL, c 50"),
        ("SELECT a.k FROM u a JOIN u b ON a.k <=> b.k AND a.w = b.w", "1, 1, 4, NULL"),
        ("SELECT a.k FROM u a JOIN u b ON a.k <=> b.k WHERE a.w = b.w", "1, 1, 4, NULL"),
        ("SELECT c.k FROM t a JOIN t b ON a.k <=> b.k JOIN t c ON a.v = c.v WHERE a.v = 'c'", "NULL"),
        ("SELECT c.k FROM t a JOIN t b ON a.k = b.k JOIN t c ON a.v <=> c.v WHERE a.v = 'c'", ""),
        ("SELECT v FROM t JOIN (SELECT 0 z) x ON k <=> z", ""),
        ("SELECT max(t.k + u.k) FROM t, u, (SELECT 0 z) a LEFT JOIN (SELECT 0 z) b ON a.z <=> b.z", "7"),
        ("SELECT count(*) FROM (SELECT NULL n) a JOIN (SELECT NULL n) b ON a.n <=> b.n", "1"),
        ("SELECT count(*) FROM t a JOIN t b ON array(a.k) <=> array(b.k) AND struct(a.v) <=> struct(b.v)", "4"),
    ]);
}

#[test]
fn a_filter_stays_on_its_own_column_among_namesakes() {
    Warehouse::new().table("s", "VALUES (1 a, 2 b, 1 c), (3, 1, 3), (1, 1, 3)").check(&[(
        "SELECT z.a FROM s x FULL JOIN s z ON x.a = z.b AND z.b = x.c WHERE z.b > 0 AND (x.b >= z.a OR z.b IS NULL)",
        "1",
    )]);
}

#[test]
fn reordering_loses_no_condition() {
    check(&[("SELECT a.k, b.k, w FROM t a CROSS JOIN t b JOIN u ON a.k = u.k AND a.k + b.k = u.w / 10", "1 1 20")]);
}

#[test]
fn using_shows_the_left_column_once() {
    check(&[
        ("SELECT * FROM t JOIN u USING (k)", "1 a 10, 1 a 20, 3 b NULL"),
        ("SELECT k, u.k FROM t LEFT JOIN u USING (k) WHERE v = 'b'", "2 NULL, 3 3"),
        ("SELECT * FROM t FULL JOIN u USING (k) WHERE w = 40", "NULL NULL 40"),
        (
            "SELECT * FROM t LEFT JOIN u USING (k) LEFT JOIN (SELECT k, 1 FROM t) x USING (k) WHERE v = 'b'",
            "3 b NULL 1, NULL b NULL NULL",
        ),
        ("SELECT k FROM t JOIN u USING (k) JOIN u x USING (k) WHERE v = 'b'", "3"),
        ("SELECT * FROM t JOIN u USING (k) JOIN t x USING (k, v) WHERE w = 10", "1 a 10"),
    ]);
}

#[test]
fn equalities_anywhere_become_join_keys() {
    for query in [
        "SELECT a.v FROM t a, t b, u WHERE a.k = u.k AND b.k = u.w AND rand() < 2 AND a.k IN (SELECT k FROM u)",
        "SELECT v FROM t, u WHERE (t.k = u.k AND w = 1) OR (t.k = u.k AND v = 'a')",
        "SELECT a.v FROM t a, t b, u LEFT JOIN u x ON x.k = u.k WHERE a.k = u.k AND b.k <=> u.w",
        "SELECT v FROM t JOIN u ON IF(t.k IS NULL, -rand(), t.k) = u.k",
    ] {
        let plan = Warehouse::new().explain(query);
        assert!(!plan.contains("CrossJoin") && !plan.contains("NestedLoop"), "{plan}");
    }
}

#[test]
fn set_operations_count_copies_and_match_nulls() {
    check(&[
        ("SELECT k FROM t UNION SELECT k FROM u", "1, 2, 3, 4, NULL"),
        ("SELECT 1 UNION ALL SELECT 1 UNION SELECT 2 UNION ALL SELECT 2", "1, 2, 2"),
        ("SELECT k FROM t INTERSECT SELECT k FROM u", "1, 3, NULL"),
        ("SELECT k FROM u EXCEPT SELECT k FROM t", "4"),
        ("SELECT k FROM u EXCEPT ALL SELECT k FROM t", "1, 4"),
        ("SELECT k FROM u INTERSECT ALL SELECT 1 FROM t", "1, 1"),
        ("SELECT k FROM t UNION ALL SELECT k FROM u INTERSECT SELECT 4", "4"),
        ("SELECT k, k FROM t WHERE k = 1 UNION ALL SELECT 2.5D, NULL", "1.0 1, 2.5 NULL"),
        ("SELECT * FROM (SELECT 1 a UNION ALL SELECT 2 b) x WHERE a = 2", "2"),
    ]);
}
