//! Whole statements through the library, from text to the last row or the commit.

use std::cell::LazyCell;

use criterion::Criterion;

use crate::warehouse::Warehouse;

const STATEMENTS: [(&str, &str); 12] = [
    ("select 1", "SELECT 1"),
    ("first rows", "SELECT * FROM sales LIMIT 10"),
    ("count", "SELECT count(*) FROM sales"),
    (
        "filter and sum",
        "SELECT sum(price * discount) FROM sales WHERE day BETWEEN '2021-01-01' AND '2021-12-31' AND discount < 0.05",
    ),
    ("group", "SELECT country, count(*), sum(price * (1 - discount)), avg(weight) FROM sales GROUP BY country"),
    (
        "join",
        "SELECT count(*) FROM sales s JOIN (SELECT shop, avg(price) mean FROM sales GROUP BY shop) m \
         ON s.shop = m.shop WHERE price > mean",
    ),
    ("all rows", "SELECT * FROM sales"),
    (
        "two JSON paths",
        "SELECT max(get_json_object(event, '$.user.id')), max(get_json_object(event, '$.page')) FROM sales",
    ),
    (
        "multi-insert",
        "FROM sales INSERT INTO log SELECT max(shop), country GROUP BY country \
         INSERT INTO log SELECT shop, note WHERE id = 7",
    ),
    ("insert one row", "INSERT INTO log VALUES (1, 'one')"),
    ("copy", "CREATE TABLE copy AS SELECT * FROM sales; DROP TABLE copy PURGE"),
    (
        "copy into partitions",
        "CREATE TABLE copy PARTITIONED BY (country) AS SELECT * FROM sales; DROP TABLE copy PURGE",
    ),
];

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut warehouse = LazyCell::new(|| {
        let mut warehouse = Warehouse::with_sales();
        warehouse.run("CREATE TABLE log (n INT, s STRING)");
        warehouse
    });
    let mut group = criterion.benchmark_group("query");
    for (name, hql) in STATEMENTS {
        group.bench_function(name, |run| run.iter(|| warehouse.run(hql)));
    }
}
