//! The server's encoder on one thread, from Arrow to the columns of Thrift's row sets.

use std::cell::LazyCell;
use std::hint::black_box;

use criterion::{Criterion, Throughput};
use skep::arrow::array::RecordBatch;
use skep::formats::value::Zone;
use skep::types::HiveType;
use skep_server::RowSet;

use crate::files::{first_rows, projections};
use crate::sales::{ROWS, columns};

pub(crate) fn bench(criterion: &mut Criterion) {
    let columns = columns();
    let batches = LazyCell::new(|| first_rows(ROWS as usize, columns.len()));
    let mut group = criterion.benchmark_group("row set");
    group.throughput(Throughput::Elements(ROWS));
    for (name, chosen) in projections() {
        group.bench_function(name, |run| {
            let types: Vec<_> = chosen.iter().map(|&at| columns[at].hive_type.clone()).collect();
            let batches: Vec<_> = batches.iter().map(|batch| batch.project(&chosen).expect("columns")).collect();
            run.iter(|| batches.iter().for_each(|batch| encode(&types, batch)));
        });
    }
}

fn encode(types: &[HiveType], batch: &RecordBatch) {
    let mut set = RowSet::new(types, Zone::UTC, usize::MAX);
    assert_eq!(set.append(batch).expect("carriers"), batch.num_rows());
    black_box(set.finish(0));
}
