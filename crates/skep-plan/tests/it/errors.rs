use skep_plan::ErrorKind;

use crate::harness::Warehouse;

#[test]
fn an_unknown_name_suggests_the_nearest() {
    Warehouse::new().table("sales", "SELECT 1 amount, named_struct('city', 'x') place").check_errors(&[
        ("SELECT amont FROM sales", "amont -> unknown column `amont`; did you mean `amount`?"),
        ("SELECT sales.amont FROM sales", "amont -> unknown column `amont`; did you mean `amount`?"),
        ("SELECT sale.amount FROM sales", "sale -> unknown table alias or column `sale`; did you mean `sales`?"),
        ("SELECT sale.* FROM sales", "sale -> unknown table alias `sale`; did you mean `sales`?"),
        ("SELECT 1 total FROM sales ORDER BY totl", "totl -> unknown column `totl`; did you mean `total`?"),
        (
            "SELECT sum(1) OVER wide FROM sales WINDOW wider AS (PARTITION BY 1)",
            "wide -> unknown window `wide`; did you mean `wider`?",
        ),
    ]);
    for (query, meant) in [("SELECT named_struct('city', 1).citi", "city"), ("SELECT coalese(1)", "coalesce")] {
        let error = Warehouse::new().bind(query).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::Function(_)) && error.to_string().contains("did you mean"), "{error}");
        assert!(error.to_string().contains(meant), "{error}");
    }
}

#[test]
fn a_broken_rule_is_named_at_its_place() {
    Warehouse::new().check_errors(&[
        ("SELECT k FROM t, u", "k -> column `k` is ambiguous"),
        ("SELECT k FROM t FULL JOIN u USING (k)", "k -> column `k` is ambiguous"),
        ("SELECT 1 FROM t, u t", "t -> the table alias `t` is used twice"),
        ("SELECT u.w FROM t LEFT SEMI JOIN u ON t.k = u.k", "u -> unknown table alias or column `u`"),
        ("SELECT v, k + 1 FROM t GROUP BY v", "k -> column `k` must be in GROUP BY or inside an aggregate function"),
        ("SELECT v FROM t ORDER BY count(*)", "v -> column `v` must be in GROUP BY or inside an aggregate function"),
        ("SELECT (SELECT t.v), max(k) FROM t", "v -> column `v` must be in GROUP BY or inside an aggregate function"),
        ("SELECT 1 FROM t WHERE sum(k) > 1", "sum -> the aggregate `sum` is not allowed in WHERE"),
        ("SELECT max(sum(k)) FROM t", "sum -> the aggregate `sum` is not allowed in the argument of an aggregate"),
        ("SELECT 1 FROM t WHERE rank() OVER () = 1", "rank -> the window function `rank` is not allowed in WHERE"),
        (
            "SELECT rank() OVER () r FROM t GROUP BY v HAVING r = 1",
            "r = 1 -> HAVING cannot use a window function; QUALIFY can",
        ),
        ("SELECT k FROM t HAVING k > 1", "k > 1 -> HAVING needs GROUP BY, DISTINCT or an aggregate"),
        ("SELECT row_number() FROM t", "row_number -> `row_number` needs an OVER clause"),
        ("SELECT nvl(DISTINCT 1, 2)", "nvl -> `nvl` does not take DISTINCT"),
        ("SELECT v FROM t GROUP BY v GROUPING SETS (k)", "k -> a key of a grouping set must be in the GROUP BY list"),
        ("SELECT k FROM t ORDER BY 2", "2 -> position 2 is not in the select list, of 1 to 1"),
        (
            "SELECT DISTINCT v FROM t ORDER BY k",
            "SELECT DISTINCT v FROM t -> with SELECT DISTINCT, rows can only be ordered by what is selected",
        ),
        ("SELECT 1 WHERE 1 IN (SELECT * FROM t)", "SELECT * FROM t -> this subquery: expected 1 column, found 2"),
        ("SELECT 1 FROM t JOIN u ON EXISTS (SELECT 1)", "SELECT 1 -> a subquery is not allowed in ON"),
        ("SELECT 1 UNION SELECT 1, 2", "UNION -> the query after this operator: expected 1 column, found 2"),
        (
            "SELECT 1, explode(array(1))",
            "explode -> the table function `explode` must be alone in a select list or in a LATERAL VIEW",
        ),
        ("SELECT * FROM t TABLESAMPLE (BUCKET 3 OUT OF 2 ON k)", "t -> there is no bucket 3 out of 2"),
    ]);
}

#[test]
fn the_method_of_a_reflected_call_is_checked_without_its_table() {
    let warehouse = Warehouse::new();
    let refusals = |call: &str| {
        let statement = skep_hql::parse_statement(&format!("SELECT {call} FROM gone")).unwrap();
        statement.nodes().into_iter().filter(|node| warehouse.binder().check(*node).is_err()).count()
    };
    assert_eq!(refusals("reflect('java.net.URLDecoder', 'decode', url, 'UTF-8')"), 0);
    assert_eq!(refusals("reflect('java.lang.Math', 'max', a, b), java_method(class, 'decode', url)"), 2);
}

#[test]
fn a_fault_in_stored_text_is_placed_at_its_name() {
    let warehouse = Warehouse::new()
        .view("broken", "k int", "SELECT k FROM gone")
        .view("over_broken", "k int", "SELECT k FROM broken")
        .view("ping", "k int", "SELECT k FROM pong")
        .view("pong", "k int", "SELECT k FROM ping")
        .with_macro("leak", "x int", "x + other");
    warehouse.check_errors(&[
        ("SELECT * FROM db.gone", "db.gone -> no table db.gone"),
        ("SELECT * FROM over_broken", "over_broken -> in view default.broken: no table default.gone"),
        ("SELECT * FROM ping", "ping -> in view default.pong: the view default.ping is defined by itself"),
        ("SELECT leak(1) FROM (SELECT 1 other) x", "leak -> in macro leak: unknown column `other`"),
    ]);
}

#[test]
fn strict_mode_refuses_what_hive_does() {
    let partitioned = |table: &mut skep_plan::Table| table.partition_keys = table.columns.split_off(1);
    let forbidden =
        |what, check| format!("{what} is forbidden by hive.strict.checks.{check}=true or hive.mapred.mode=strict");
    Warehouse::new().alter("t", partitioned).set("hive.mapred.mode", "strict").check_errors(&[
        ("SELECT k FROM u ORDER BY w", &forbidden("w -> ORDER BY without LIMIT", "orderby.no.limit")),
        (
            "SELECT * FROM t WHERE k = 1",
            &forbidden("t -> reading default.t without a filter on a partition key", "no.partition.filter"),
        ),
        (
            "SELECT 1 FROM u a, u b",
            &forbidden("SELECT 1 FROM u a, u b -> a join without an equality between its sides", "cartesian.product"),
        ),
        ("SELECT 1L = '1'", &forbidden("1L = '1' -> comparing bigint with string", "type.safety")),
        (
            "SELECT * FROM (SELECT * FROM t) x, u WHERE x.k = u.k AND v = 'a' \
             AND w > (SELECT max(w) FROM u) ORDER BY w LIMIT 1",
            "bound",
        ),
    ]);
}
