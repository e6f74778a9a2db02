//! The HiveQL parser, beside `sqlparser` on the same text.

use criterion::{BenchmarkId, Criterion, Throughput};
use sqlparser::dialect::HiveDialect;
use sqlparser::parser::Parser;

const REPORT: &str = "
    WITH recent AS (SELECT shop, price * (1 - discount) AS paid, day FROM sales
        WHERE day >= '2024-01-01' AND note LIKE '%gift%')
    SELECT s.region, count(DISTINCT r.shop) AS shops, sum(CASE WHEN r.paid > 100 THEN r.paid ELSE 0 END) AS large,
           rank() OVER (PARTITION BY s.region ORDER BY sum(r.paid) DESC) AS place
    FROM recent r LEFT JOIN shops s ON s.id = r.shop AND s.kind IN ('mall', 'street')
    WHERE r.paid BETWEEN 1 AND 5000 AND EXISTS (SELECT 1 FROM open o WHERE o.shop = r.shop)
    GROUP BY s.region HAVING count(*) > 10 ORDER BY large DESC LIMIT 20";

const DEFINITION: &str = "
    CREATE EXTERNAL TABLE IF NOT EXISTS shop.sales (id BIGINT, price DECIMAL(12,2), note STRING, tags ARRAY<STRING>)
    PARTITIONED BY (day DATE) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE LOCATION '/data/sales'";

pub(crate) fn bench(criterion: &mut Criterion) {
    let rows: Vec<String> = (0..10_000).map(|n| format!("({n}, 'name {n}', {n}.25)")).collect();
    let values = format!("INSERT INTO sales VALUES {}", rows.join(", "));
    let mut group = criterion.benchmark_group("parser");
    for (name, text) in [("report", REPORT), ("definition", DEFINITION), ("10000 rows", &values)] {
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(BenchmarkId::new(name, "skep"), |run| {
            run.iter(|| skep::hql::parse_statement(text).expect("HiveQL"))
        });
        group.bench_function(BenchmarkId::new(name, "sqlparser"), |run| {
            run.iter(|| Parser::parse_sql(&HiveDialect {}, text).expect("SQL"))
        });
    }
}
