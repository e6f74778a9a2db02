//! What a scan leaves unread.

use std::io::{Read, Seek, SeekFrom};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use skep_formats::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Scalar};
use skep_formats::arrow::buffer::BooleanBuffer;
use skep_formats::arrow::compute::filter_record_batch;
use skep_formats::arrow::compute::kernels::cmp::{eq, gt, lt};
use skep_formats::{Bounds, RowFilter, Source};

use super::generate::{EVERY_TYPE, rows};
use super::*;
use crate::table::text_rows;

/// A file that counts the bytes read, and fails a read that was not announced.
struct Watched {
    file: Cursor<Vec<u8>>,
    announced: Vec<Range<u64>>,
    bytes_read: Arc<AtomicUsize>,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let (start, length) = (self.file.position(), self.file.read(buffer)?);
        assert!(self.announced.iter().any(|range| range.start <= start && start + length as u64 <= range.end));
        self.bytes_read.fetch_add(length, Relaxed);
        Ok(length)
    }
}

impl Seek for Watched {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.file.seek(to)
    }
}

impl Source for Watched {
    fn will_read(&mut self, ranges: &[Range<u64>]) {
        self.announced = ranges.to_vec();
    }
}

/// The rows, and how many bytes were read for them.
fn watch(table: &Table, request: &ScanRequest, file: &[u8]) -> (RecordBatch, usize) {
    let bytes_read = Arc::new(AtomicUsize::new(0));
    let source = Watched { file: Cursor::new(file.to_vec()), announced: Vec::new(), bytes_read: bytes_read.clone() };
    let split = Split::whole("000000_0", file.len() as u64, source);
    (scan_splits(table, &*table.format().unwrap(), request, [split]).unwrap(), bytes_read.load(Relaxed))
}

/// A filter for one value, and the length of each batch that it has been given.
pub(super) fn equals(column: usize, value: ArrayRef) -> (RowFilter, Arc<Mutex<Vec<usize>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let (lengths, wanted) = (seen.clone(), Scalar::new(value.clone()));
    let filter = RowFilter::new(vec![ScanColumn::Data(column)], move |batch| {
        lengths.lock().unwrap().push(batch.num_rows());
        eq(batch.column(0), &wanted)
    });
    let filter = filter.with_bounds_test(move |bounds, row_counts| {
        let (Bounds { min, max, null_counts }, value) = (&bounds[0], Scalar::new(&value));
        let (below, above) = (lt(&value, min).ok(), gt(&value, max).ok());
        let holds =
            |found: &Option<BooleanArray>, run| found.as_ref().is_some_and(|of| of.is_valid(run) && of.value(run));
        let is_all_null = |run| null_counts.is_valid(run) && null_counts.value(run) == row_counts[run];
        Ok(BooleanBuffer::collect_bool(row_counts.len(), |run| {
            !(holds(&below, run) || holds(&above, run) || is_all_null(run))
        }))
    });
    (filter, seen)
}

fn ledger() -> (Table, RecordBatch, Vec<u8>) {
    let table = table("id int; port string; noise bigint").with("orc.compress.size", "8192");
    let table = table.with("orc.row.index.stride", "1000").with("orc.stripe.row.count", "20000");
    let line = |id: u64| {
        let port = ["oslo", "bergen", "\\N"][id as usize % 3];
        format!("{id}\x01{port}\x01{}\n", id.wrapping_mul(id).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1)
    };
    let rows = text_rows(&table.columns, &(0..60_000).map(line).collect::<String>());
    let file = write(&table, &rows, 8192);
    (table, rows, file)
}

#[test]
fn only_the_wanted_columns_stripes_and_row_groups_are_read() {
    let (table, rows, file) = ledger();
    let tail = 64 << 10;
    let (counted, bytes_read) = watch(&table, &ScanRequest::new([]), &file);
    assert_eq!((counted.num_rows(), bytes_read), (60_000, tail));
    assert!(watch(&table, &ScanRequest::new([0, 1]), &file).1 < tail + file.len() / 20);
    assert_same(&watch(&table, &everything(&table), &file).0, &rows);

    let (mut request, (filter, seen)) = (everything(&table), equals(0, rows.column(0).slice(27_123, 1)));
    request.filters.push(filter);
    let (found, bytes_read) = watch(&table, &request, &file);
    assert_same(&found, &rows.slice(27_123, 1));
    assert_eq!(*seen.lock().unwrap(), [1000]);
    assert!(bytes_read < tail + file.len() / 10);
}

#[test]
fn a_filter_on_a_dictionary_runs_once_for_each_stripe() {
    let (table, rows, file) = ledger();
    let (mut request, (filter, seen)) = (everything(&table), equals(1, rows.column(1).slice(1, 1)));
    request.filters.push(filter);
    let every_third =
        |first| filter_record_batch(&rows, &(0..60_000).map(|id| Some(id % 3 == first)).collect()).unwrap();
    assert_same(&watch(&table, &request, &file).0, &every_third(1));
    assert_eq!(*seen.lock().unwrap(), [3; 3]);

    let is_null =
        |batch: &RecordBatch| Ok(batch.column(0).as_string_view().iter().map(|port| Some(port.is_none())).collect());
    request.filters = vec![RowFilter::new(vec![ScanColumn::Data(1)], is_null)];
    assert_same(&watch(&table, &request, &file).0, &every_third(2));
}

#[test]
fn the_splits_of_one_stripe_share_its_row_groups() {
    let (table, _, file) = ledger();
    let twelfth = Split { range: 0..file.len() as u64 / 12, ..split(&file) };
    let rows = scan_splits(&table, &*table.format().unwrap(), &everything(&table), [twelfth]).unwrap();
    assert!((4000..=6000).contains(&rows.num_rows()));
}

#[test]
fn statistics_never_hide_a_value() {
    let table = table(EVERY_TYPE).with("orc.row.index.stride", "1000").with("orc.stripe.row.count", "2000");
    let rows = rows(&table.columns, 4000, 3);
    let file = write(&table, &rows, 600);
    for (position, column) in rows.columns().iter().enumerate().filter(|(_, column)| !column.data_type().is_nested()) {
        // A filter's own test allows for NaN, which no bounds take in.
        let is_nan = |row: &usize| format!("{:?}", column.slice(*row, 1)).contains("NaN");
        for row in (0..4000).step_by(173).filter(|row| !is_nan(row)) {
            let (mut request, value) = (ScanRequest::new([]), column.slice(row, 1));
            let expected = eq(column, &Scalar::new(&value)).unwrap().true_count();
            request.filters.push(equals(position, value).0);
            assert_eq!(scan(&table, &request, &file, 1).unwrap().num_rows(), expected, "column {position}, row {row}");
        }
    }
}
