//! Reading one file, in the manner that the bits of a byte give.

use std::io::Cursor;
use std::sync::Arc;

use skep_formats::arrow::array::{Array, BooleanArray};
use skep_formats::arrow::buffer::BooleanBuffer;
use skep_formats::{Result, RowFilter, ScanColumn, ScanRequest, Split};

use crate::table::Opened;

/// A filter keeps some rows, and asks for statistics.
pub(crate) const FILTERED: u8 = 1;
const IN_TWO_SPLITS: u8 = 2;
const SMALL_BATCHES: u8 = 4;
const LISTS_UNPARSED: u8 = 8;
/// As `LOAD DATA` and `CREATE TABLE LIKE FILE` do.
const INSPECTED: u8 = 16;

/// A few bytes can rightly stand for billions of rows, so a scan stops after this many batches.
const MOST_BATCHES: usize = 16;

pub(crate) fn read(table: &Opened, manner: u8, file: Arc<[u8]>) -> Result<()> {
    let length = file.len() as u64;
    let whole = || Split::whole(&table.file_name, length, Cursor::new(Arc::clone(&file)));
    if manner & INSPECTED != 0 {
        table.format.check_file(whole())?;
        table.factory.file_columns(whole())?;
        return table.factory.file_properties(whole()).map(drop);
    }
    let mut scanner = table.format.scanner(&request(table.width, manner))?;
    let is_cut = manner & IN_TWO_SPLITS != 0 && table.format.is_splittable(&table.file_name);
    let cut = if is_cut { length / 2 } else { length };
    for range in [cut..length, 0..cut].into_iter().filter(|range| !range.is_empty()) {
        scanner.open(Split { range, ..whole() })?;
        for batch in std::iter::from_fn(|| scanner.next_batch().transpose()).take(MOST_BATCHES) {
            for column in batch?.columns() {
                column.to_data().validate_full().expect("a decoder builds valid arrays");
            }
        }
        drop((scanner.take_unparsed(), scanner.take_hints()));
    }
    Ok(())
}

/// The top three bits pick the columns: all, none, or some.
fn request(width: usize, manner: u8) -> ScanRequest {
    let step = usize::from(manner >> 5);
    let mut request = ScanRequest::new((0..width).filter(|column| step == 0 || column % step == 1));
    request.lists_unparsed = manner & LISTS_UNPARSED != 0;
    if manner & SMALL_BATCHES != 0 {
        request.batch_rows = 5;
    }
    if manner & FILTERED != 0 {
        let columns = (step..width.min(step + 5)).map(ScanColumn::Data).collect();
        let some_rows = |rows| BooleanBuffer::collect_bool(rows, |row| row % 11 > 6 || row == 0);
        let filter = RowFilter::new(columns, move |batch| Ok(BooleanArray::from(some_rows(batch.num_rows()))));
        let every_other = |runs| BooleanBuffer::collect_bool(runs, |run| run % 2 == 0);
        request.filters.push(filter.with_bounds_test(move |_, runs| Ok(every_other(runs.len()))));
    }
    request
}
