//! Much-used functions, each in a query that also scans its arguments.

use std::cell::LazyCell;

use criterion::{Criterion, Throughput};

use crate::sales::ROWS;
use crate::warehouse::Warehouse;

const CALLS: [&str; 12] = [
    "substr(note, 2, 8)",
    "concat_ws('-', country, note)",
    "upper(note)",
    "split(note, ' ')[1]",
    "regexp_extract(note, '(\\\\w+) order', 1)",
    "regexp_replace(note, '[aeiou]', '')",
    "get_json_object(event, '$.user.id')",
    "round(price * discount, 1)",
    "CAST(weight AS STRING)",
    "datediff(day, '2020-01-01')",
    "date_format(paid_at, 'yyyy/MM/dd HH')",
    "array_contains(tags, 'gift')",
];

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut warehouse = LazyCell::new(Warehouse::with_sales);
    let mut group = criterion.benchmark_group("functions");
    group.throughput(Throughput::Elements(ROWS));
    for call in CALLS {
        let (name, hql) = (call.split('(').next().unwrap_or(call), format!("SELECT count({call}) FROM sales"));
        group.bench_function(name.to_lowercase(), |run| run.iter(|| warehouse.run(&hql)));
    }
}
