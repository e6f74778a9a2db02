//! LazySimpleSerDe on one thread, from memory to Arrow and back.

use std::cell::LazyCell;

use criterion::{Criterion, Throughput};
use skep::arrow::array::RecordBatch;
use skep::formats::{Classes, Format, Result, ScanRequest};

use crate::files::{File, first_rows, open, projections};
use crate::sales::{COLUMNS, ROWS};

pub(crate) fn bench(criterion: &mut Criterion) {
    let (format, file) = (open(Classes::TEXTFILE, &[], COLUMNS.len()), File::text(ROWS as usize));
    let mut group = criterion.benchmark_group("decoder");
    group.throughput(Throughput::ElementsAndBytes { elements: ROWS, bytes: file.bytes.len() as u64 });
    for (name, chosen) in [("no columns".into(), Vec::new())].into_iter().chain(projections()) {
        let request = ScanRequest::new(chosen);
        group.bench_function(name, |run| run.iter(|| file.read(&*format, &request, drop).expect("text")));
    }
    let batches = LazyCell::new(|| first_rows(ROWS as usize, COLUMNS.len()));
    group.bench_function("encode all columns", |run| {
        let batches = &*batches;
        run.iter(|| encode(&*format, batches).expect("plain values"));
    });
}

fn encode(format: &dyn Format, batches: &[RecordBatch]) -> Result<()> {
    let (mut writer, mut bytes) = (format.writer(None)?, Vec::new());
    for batch in batches {
        bytes.clear();
        writer.write(batch, &mut bytes)?;
    }
    writer.finish(&mut bytes)
}
