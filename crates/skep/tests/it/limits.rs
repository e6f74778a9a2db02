//! Very long and very deep statements, on the small stacks that Rust and Tokio give a thread.

use crate::lab::Lab;

fn listed(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

async fn lab() -> Lab {
    let mut lab = Lab::new();
    lab.rows("CREATE TABLE t AS SELECT explode(array(1, 2, -3)) AS n").await;
    lab
}

#[tokio::test(flavor = "multi_thread")]
async fn long_lists_have_no_limit() {
    let mut lab = lab().await;
    let items = listed(100_000, ",", |n| n.to_string());
    assert_eq!(lab.rows(&format!("SELECT sum(n) FROM t WHERE n IN ({items})")).await, "3\n");
    let terms = listed(5_000, " OR ", |n| format!("n + {n} = {}", 2 * n));
    assert_eq!(lab.rows(&format!("SELECT sum(n) FROM t WHERE {terms}")).await, "3\n");
    let rows = listed(100_000, ",", |n| format!("({n})"));
    assert_eq!(lab.rows(&format!("INSERT INTO t VALUES {rows}; SELECT count(*) FROM t")).await, "100003\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_table_may_have_thousands_of_columns() {
    let (columns, values) = (listed(2_000, ",", |n| format!("c{n} INT")), listed(2_000, "\t", |n| n.to_string()));
    let script = format!(
        "CREATE TABLE wide ({columns}); INSERT INTO wide VALUES ({}); SELECT * FROM wide",
        values.replace('\t', ",")
    );
    let mut lab = Lab::new();
    assert_eq!(lab.rows(&script).await, values + "\n");
    assert_eq!(lab.rows("SELECT c1999, c0 AS c7 FROM wide").await, "1999\t0\n");
    assert_eq!(lab.rows("SELECT c5, c5 FROM wide").await, "5\t5\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    type Shape = fn(usize) -> String;
    let shapes: [(Shape, usize, &str); 4] = [
        (|depth| format!("SELECT sum({}n{}) FROM t", "abs(".repeat(depth), ")".repeat(depth)), 190, "6\n"),
        (|depth| format!("SELECT sum({}) FROM t WHERE n > 0", listed(depth, "+", |_| "n".into())), 990, "2970\n"),
        (
            |depth| {
                format!(
                    "SELECT sum(n) FROM {}t{}",
                    "(SELECT n + 1 AS n FROM ".repeat(depth),
                    " LIMIT 5) s".repeat(depth)
                )
            },
            190,
            "570\n",
        ),
        (
            |depth| {
                format!("SELECT count(*) FROM t {}", listed(depth, " ", |k| format!("JOIN t t{k} ON t{k}.n = t.n")))
            },
            150,
            "3\n",
        ),
    ];
    let mut lab = lab().await;
    for (shape, depth, answer) in shapes {
        assert_eq!(lab.rows(&shape(depth)).await, answer);
        let refusal = lab.session.execute(&shape(5_000)).await.unwrap_err().kind().to_string();
        assert!(refusal.contains("more than") || refusal.contains("limit"), "{refusal}");
    }
}
