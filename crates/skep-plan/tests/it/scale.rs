use skep_plan::ErrorKind;

use crate::harness::Warehouse;

fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (1..=count).map(item).collect::<Vec<_>>().join(separator)
}

/// CTEs `c1` to `c<count>`, each `body` with `PREVIOUS` replaced.
fn chain(count: usize, body: &str) -> String {
    let ctes = list(count, ", ", |n| format!("c{n} AS ({})", body.replace("PREVIOUS", &format!("c{}", n - 1))));
    format!("WITH c0 AS (SELECT k FROM t WHERE k = 1), {ctes} SELECT * FROM c{count}")
}

/// Runs with the stack that the crate asks for DataFusion.
fn check(warehouse: fn() -> Warehouse, query: String, expected: &'static str) {
    let thread = std::thread::Builder::new().stack_size(64 << 20);
    thread.spawn(move || warehouse().check(&[(&query, expected)])).unwrap().join().unwrap();
}

#[test]
fn a_long_in_list_runs() {
    check(
        Warehouse::new,
        format!("SELECT k FROM t WHERE k IN ({})", list(100_000, ", ", |n| (n + 2).to_string())),
        "3",
    );
}

#[test]
fn long_values_run() {
    let rows = list(100_000, ", ", |n| format!("({n}, 'x')"));
    check(Warehouse::new, format!("SELECT sum(col1) FROM (VALUES {rows}) x"), "5000050000");
}

#[test]
fn a_long_or_runs() {
    check(Warehouse::new, format!("SELECT k FROM t WHERE {}", list(5_000, " OR ", |n| format!("k = {}", n + 2))), "3");
}

#[test]
fn a_long_and_runs() {
    check(
        Warehouse::new,
        format!("SELECT k FROM t WHERE {}", list(5_000, " AND ", |n| format!("k <> {}", n + 1))),
        "1",
    );
}

#[test]
fn a_wide_table_runs() {
    let wide = || Warehouse::new().table("wide", &format!("SELECT {}", list(2_000, ", ", |n| format!("{n} c{n}"))));
    check(wide, "SELECT c1 + c2000 FROM (SELECT * FROM wide) x".to_owned(), "2001");
}

#[test]
fn a_long_union_runs() {
    let branches = list(1_000, " UNION ALL ", |n| format!("SELECT {n} n"));
    check(Warehouse::new, format!("SELECT sum(n) FROM ({branches}) x"), "500500");
}

#[test]
fn a_filter_over_a_long_chain_does_not_explode() {
    check(Warehouse::new, chain(200, "SELECT k + k - 1 AS k FROM PREVIOUS") + " WHERE k > 0", "1");
}

#[test]
fn what_is_past_the_limits_is_refused_on_a_small_stack() {
    let mut warehouse =
        Warehouse::new().with_macro("m0", "x int", "x + x").with_macro("forever", "x int", "forever(x)");
    for n in 1..40 {
        warehouse = warehouse.with_macro(&format!("m{n}"), "x int", &format!("m{0}(m{0}(x))", n - 1));
    }
    let nested_not_in =
        (0..40).fold("SELECT k FROM t".to_owned(), |inner, _| format!("SELECT k FROM t WHERE k NOT IN ({inner})"));
    for query in [
        chain(5_000, "SELECT * FROM PREVIOUS"),
        chain(60, "SELECT * FROM PREVIOUS UNION ALL SELECT * FROM PREVIOUS"),
        format!("SELECT 1 {}", list(5_000, " ", |_| "EXCEPT SELECT 1".to_owned())),
        format!("SELECT 1 FROM t GROUP BY CUBE ({})", list(13, ", ", |n| format!("k + {n}"))),
        "SELECT m39(k) FROM t".to_owned(),
        "SELECT forever(1)".to_owned(),
        format!("SELECT {}k > 0{} FROM t", "(".repeat(40), " BETWEEN false AND true)".repeat(40)),
        nested_not_in,
        chain(70, "SELECT array(array(array(k))) k FROM PREVIOUS"),
        chain(40, "SELECT struct(k, k) k FROM PREVIOUS"),
    ] {
        let error = warehouse.bind(&query).map(drop).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::TooLarge { .. }), "{query:.100}: {error}");
    }
}

#[test]
fn a_wide_query_keeps_the_columns_that_any_of_its_operators_reads() {
    let wide = || {
        let row = |start: usize| list(300, ", ", |n| format!("{} c{n}", start + n));
        Warehouse::new().table("wide", &format!("SELECT {} UNION ALL SELECT {}", row(0), row(1000)))
    };
    let (sums, steps) = (list(200, ", ", |n| format!("sum(c{n}) s{n}")), list(200, ", ", |n| format!("c{n} + 1 s{n}")));
    for (query, expected) in [
        (format!("SELECT s2 FROM (SELECT {sums} FROM wide WHERE c300 > 1000) x"), "1002"),
        (format!("SELECT s2 FROM (SELECT {sums} FROM wide GROUP BY c250 HAVING max(c299) < 300) x"), "2"),
        (format!("SELECT count(*) FROM (SELECT {sums} FROM wide) x"), "1"),
        (format!("SELECT count(*) FROM (SELECT {steps} FROM wide) x"), "2"),
        (format!("SELECT s7 FROM (SELECT {steps} FROM wide ORDER BY c300 DESC LIMIT 1) x WHERE s9 > 0"), "1008"),
    ] {
        check(wide, query, expected);
    }
}
