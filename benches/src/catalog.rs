//! The SQLite catalog on disk, with a table of 20,000 partitions.

use std::cell::LazyCell;

use criterion::Criterion;
use skep::catalog::{
    Catalog, Change, Comparison, Database, IfExists, KeyValue, PartitionFilter, SqliteCatalog, StorageDescriptor,
    Table, TableKind,
};
use skep::types::{Column, HiveType, TableName};

const DAYS: i64 = 2000;
const ZONES: usize = 10;

pub(crate) fn bench(criterion: &mut Criterion) {
    let directory = tempfile::tempdir().expect("a scratch directory");
    let file = directory.path().join("catalog.db");
    let mut table =
        Table::new(TableName::new("web", "visits").expect("a name"), TableKind::External, StorageDescriptor::default());
    table.location = "file:/data/visits".into();
    table.partition_keys = vec![Column::new("day", HiveType::Int), Column::new("zone", HiveType::String)];
    let catalog = LazyCell::new(|| filled(SqliteCatalog::open(&file).expect("a new catalog"), &table));

    let days = |op, day| PartitionFilter::Compare { key: 0, op, value: KeyValue::Integer(day) };
    let filters = [
        ("one partition", PartitionFilter::leading(&table.partition_keys, &["777".into(), "z3".into()])),
        ("30 days", PartitionFilter::And(vec![days(Comparison::GtEq, 700), days(Comparison::Lt, 730)])),
        ("all partitions", PartitionFilter::All),
    ];
    let mut group = criterion.benchmark_group("catalog");
    group.bench_function("find a table", |run| run.iter(|| catalog.table(&table.name).expect("a look-up")));
    group.bench_function("alter a table", |run| {
        let mut altered = catalog.table(&table.name).expect("a look-up").expect("the table");
        run.iter(|| {
            catalog.apply(&[Change::AlterTable(altered.clone())]).expect("a change");
            altered.version += 1;
        });
    });
    for (name, filter) in filters {
        group.bench_function(name, |run| run.iter(|| catalog.partitions(table.id, &filter).expect("a look-up")));
    }
    group.bench_function("open", |run| {
        LazyCell::force(&catalog);
        run.iter(|| SqliteCatalog::open(&file).expect("the catalog"));
    });
}

fn filled(catalog: SqliteCatalog, table: &Table) -> SqliteCatalog {
    let values = (0..DAYS).flat_map(|day| (0..ZONES).map(move |zone| vec![day.to_string(), format!("z{zone}")]));
    let changes = [
        Change::CreateDatabase(Database::new(table.name.database().clone())),
        Change::CreateTable(table.clone()),
        Change::PutPartitions {
            table: table.id,
            partitions: values.map(|values| table.new_partition(values)).collect(),
            if_exists: IfExists::Fail,
        },
    ];
    catalog.apply(&changes).expect("new names");
    catalog
}
