use skep_hql::{parse_expression, parse_query};
use skep_plan::{Buckets, Settings};

use crate::harness::{Warehouse, check, columns};

#[test]
fn columns_have_hives_names_and_types() {
    let warehouse = Warehouse::new();
    let header = |query: &str| {
        let bound = warehouse.bind(query).unwrap();
        let names = bound.columns.iter().zip(&bound.qualifiers).map(|(column, table)| {
            format!(
                "{}{} {}",
                table.as_ref().map_or(String::new(), |table| format!("{table}.")),
                column.name,
                column.hive_type
            )
        });
        names.collect::<Vec<_>>().join(", ")
    };
    warehouse.compare(
        &[
            (
                "SELECT *, 1L, K, v AS `Big V`, named_struct('a', k).a FROM T",
                "t.k int, t.v string, _c1 bigint, k int, big v string, a int",
            ),
            ("SELECT x.`_c0` FROM (SELECT k / 2 FROM t) x", "x._c0 double"),
            ("SELECT t.k FROM t UNION ALL SELECT 1L", "k bigint"),
            ("VALUES (1, 'a'), (2.5, 3)", "col1 decimal(11,1), col2 string"),
            ("SELECT CAST(k AS STRING), int(t.v), +k FROM t WHERE k > 0", "k string, v int, _c2 int"),
            ("SELECT CAST(k AS STRING), k FROM t", "_c0 string, k int"),
            ("SELECT CAST(w AS STRING) FROM t, u", "_c0 string"),
            ("SELECT explode(map('a', 1))", "key string, value int"),
        ],
        header,
    );
}

#[test]
fn names_resolve_from_the_inside_out() {
    check(&[
        ("SELECT /*+ MAPJOIN(t) */ k, k, t.k FROM t WHERE k = 1", "1 1 1"),
        ("SELECT * FROM (SELECT k, k, v k FROM t WHERE k = 1) x", "1 1 a"),
        ("SELECT s.a, x.s.A, x.x FROM (SELECT named_struct('a', 1) s, 2 x) x", "1 1 2"),
        ("SELECT b FROM (VALUES (1, 2)) x (a, b)", "2"),
        ("SELECT struct(*), count(DISTINCT *) FROM t WHERE k = 1 GROUP BY k, v", "{\"col1\":1,\"col2\":\"a\"} 1"),
        (
            "WITH t AS (SELECT k * 10 k FROM t) SELECT a.k, b.k \
             FROM t a JOIN default.t b ON a.k = b.k * 10 WHERE b.k = 1",
            "10 1",
        ),
        ("WITH a AS (SELECT * FROM b), b (n) AS (SELECT 1) SELECT x.n + y.n FROM a x, a y", "2"),
        (
            "WITH a AS (SELECT 1 n), b AS (SELECT * FROM a) SELECT * FROM (WITH a AS (SELECT 2 n) \
             SELECT * FROM a, b) x",
            "2 1",
        ),
        (
            "SELECT -128Y, -9223372036854775808L, 'ab' LIKE ANY ('x%', 'a%'), 1 IS DISTINCT FROM NULL",
            "-128 -9223372036854775808 true true",
        ),
    ]);
}

#[test]
fn table_functions_repeat_rows() {
    Warehouse::new().table("p", "VALUES (1 id, array('x', 'y') tags), (2, NULL)").check(&[
        ("SELECT id, tag FROM p LATERAL VIEW explode(tags) e AS tag", "1 x, 1 y"),
        ("SELECT id, e.* FROM p LATERAL VIEW OUTER posexplode(tags) e", "1 0 x, 1 1 y, 2 NULL NULL"),
        ("SELECT id FROM p LATERAL VIEW OUTER explode(tags) e AS tag WHERE tag IS NULL", "2"),
        (
            "SELECT a, b FROM p LATERAL VIEW explode(tags) e AS a \
             LATERAL VIEW explode(array(a, 'z')) e AS b WHERE a = 'x'",
            "x x, x z",
        ),
        ("SELECT count(*) FROM p LATERAL VIEW explode(tags) e JOIN t ON id = k", "2"),
        ("SELECT stack(2, 'a', 1, 'b', 2) AS (x, n) ORDER BY n DESC LIMIT 1", "b 2"),
        ("SELECT explode(collect_set(v)) FROM t", "a, b, c"),
    ]);
}

#[test]
fn a_volatile_call_runs_once_a_row() {
    let many = format!("SELECT explode(array({}))", vec!["0"; 300].join(", "));
    Warehouse::new().table("many", &many).with_macro("same", "x double", "x = x").check(&[
        ("SELECT count(*) FROM many WHERE same(rand())", "300"),
        ("SELECT count(*) FROM many WHERE rand() BETWEEN 0.6 AND 0.4", "0"),
        ("SELECT count(*) FROM (SELECT rand() r FROM many) x WHERE r = r + 0", "300"),
        ("SELECT max(r) < 0.5 FROM (SELECT rand() r FROM many) x WHERE r < 0.5", "true"),
        ("SELECT count(DISTINCT a), sum(IF(a = b, 1, 0)) FROM (SELECT rand() a, rand() b FROM many) x", "300 0"),
    ]);
}

#[test]
fn a_stored_view_may_know_a_cast_by_its_position_or_by_its_column() {
    let cast = "(SELECT CAST(k AS STRING) FROM t WHERE k = 1) x";
    Warehouse::new()
        .view("by_position", "_c0 string", &format!("SELECT `x`.`_c0` FROM {cast}"))
        .view("by_column", "k string", &format!("SELECT x.k FROM {cast}"))
        .view("beside", "k int", &format!("SELECT k FROM t, {cast} WHERE k = 1 LIMIT 1"))
        .view("over_both", "a string; b string", &format!("SELECT x.`_c0`, c.k FROM {cast}, by_column c"))
        .check(&[
            ("SELECT * FROM by_position, by_column", "1 1"),
            ("SELECT * FROM beside", "1"),
            (&format!("SELECT a, b, x.k FROM over_both, {cast}"), "1 1 1"),
        ]);
}

#[test]
fn views_and_macros_see_only_their_own_names() {
    let warehouse = Warehouse::new()
        .view("renamed", "n int", "SELECT k + 1 FROM t")
        .view("narrow", "v string", "SELECT * FROM t")
        .with_macro("twice", "k int", "k * 2")
        .with_macro("ten", "", "twice(5)");
    warehouse.check(&[
        ("WITH t AS (SELECT 7 k) SELECT max(n) FROM renamed", "4"),
        ("SELECT * FROM narrow WHERE v > 'b'", "c"),
        ("SELECT TWICE(twice(k)), twice('4'), ten() FROM t WHERE k = 1", "4 8 10"),
        ("SELECT twice(k), twice(count(*)) FROM t WHERE k = 1 GROUP BY twice(k)", "2 2"),
    ]);
    let tables = warehouse.bind("SELECT * FROM renamed").unwrap().tables;
    assert_eq!(tables.iter().map(ToString::to_string).collect::<Vec<_>>(), ["default.renamed", "default.t"]);
}

#[test]
fn a_created_function_stands_for_one_of_any_kind() {
    check(&[("SELECT Tools.explode(array(tools.upper(tools.max(v)))) FROM t", "C")]);
}

#[test]
fn expanded_text_names_columns_and_databases() {
    let warehouse = Warehouse::new().view("w", "k int; v string", "SELECT * FROM t");
    let expand = |text: &str| warehouse.bind(text).unwrap().expanded_text(text, parse_query(text).unwrap().span);
    warehouse.compare(
        &[
            ("SELECT *, count(*) OVER () FROM w", "SELECT `w`.`k`, `w`.`v`, count(*) OVER () FROM `default`.`w`"),
            (
                "WITH c AS (SELECT 1 `a``b`) SELECT x.* FROM c x, t",
                "WITH c AS (SELECT 1 `a``b`) SELECT `x`.`a``b` FROM c x, `default`.`t`",
            ),
        ],
        expand,
    );
}

#[test]
fn a_quoted_name_is_a_regular_expression_by_its_setting() {
    Warehouse::new()
        .set("hive.support.quoted.identifiers", "none")
        .check(&[("SELECT `(K)?+.+`, x.`[a-k]`, `k` FROM t x WHERE k = 1", "a 1 1")]);
}

#[test]
fn samples_pick_rows() {
    let bucketed = |table: &mut skep_plan::Table| table.buckets = Some(Buckets { columns: vec!["k".into()], count: 2 });
    Warehouse::new().alter("t", bucketed).check(&[
        ("SELECT k FROM t TABLESAMPLE (BUCKET 2 OUT OF 2)", "1, 3"),
        ("SELECT s.k FROM t TABLESAMPLE (BUCKET 1 OUT OF 2 ON k + 1) s", "1, 3, NULL"),
        ("SELECT count(*) FROM t TABLESAMPLE (BUCKET 1 OUT OF 1 ON rand())", "4"),
        ("SELECT count(*) FROM t TABLESAMPLE (3 ROWS)", "3"),
        ("SELECT count(*) FROM t TABLESAMPLE (30 PERCENT)", "2"),
    ]);
}

#[test]
fn a_star_leaves_out_virtual_columns() {
    Warehouse::new()
        .table("f", "VALUES (1 n, 'a' file, 0L at, map('n', 'x') bad), (2, 'a', 900L, map('n', 'y'))")
        .alter("f", |table| table.columns.truncate(1))
        .check(&[
            ("SELECT *, f.*, INPUT__FILE__NAME, f.BLOCK__OFFSET__INSIDE__FILE FROM f", "1 1 a 0, 2 2 a 900"),
            ("SELECT * FROM f TABLESAMPLE (100B)", "1"),
        ]);
}

#[test]
fn a_lone_expression_reads_bare_columns() {
    let warehouse = Warehouse::new();
    let bound = warehouse.binder().predicate(&parse_expression("DT IS NULL").unwrap(), &columns("dt string")).unwrap();
    assert_eq!(bound.expr.to_string(), "dt IS NULL");
}

#[test]
fn settings_refuse_bad_values_and_pass_other_keys() {
    let mut settings = Settings::default();
    assert!(!settings.set("tez.queue.name", "etl").unwrap());
    let error = settings.set("hive.mapred.mode", "loose").unwrap_err();
    assert_eq!(error.to_string(), "hive.mapred.mode must be strict or nonstrict, not `loose`");
}

#[test]
fn bounds_that_a_subquery_makes_constant_all_hold() {
    let with = |condition| {
        format!("SELECT k FROM (SELECT max(k) k, 2 two, CAST(NULL AS INT) n FROM t GROUP BY t.k) x WHERE {condition}")
    };
    Warehouse::new().check(&[
        (&with("k = 2 AND two = k"), "2"),
        (&with("k >= 2 AND two < k"), "3"),
        (&with("k > n AND k > 1"), ""),
    ]);
}

#[test]
fn two_lists_on_one_column_keep_their_nulls_and_columns() {
    Warehouse::new().check(&[
        ("SELECT k FROM t WHERE k IN (1, 2, 6, 7) AND k NOT IN (2, 8, 9, NULL)", ""),
        ("SELECT k FROM t WHERE NOT (k IN (1, 2) AND k IN (3, 4))", "1, 2, 3"),
        ("SELECT k FROM t WHERE k NOT IN (1, 5, 6, 7) OR k NOT IN (2, 3, 8, 9)", "1, 2, 3"),
        ("SELECT (k = 1 OR k = 2) AND (k = 3 OR k = 4) FROM t WHERE v = 'c'", "NULL"),
        ("SELECT w FROM u WHERE w IN (10, 20, 30, 40) AND w IN (k * 10, 1, 2, 3)", "10, 40"),
    ]);
}
