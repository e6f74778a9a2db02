//! ORC tables.

mod events;
mod files;
mod foreign;
mod generate;
mod round_trip;
mod skipping;

use std::io::Cursor;
use std::ops::Range;

use skep_formats::arrow::array::RecordBatch;
use skep_formats::arrow::compute::concat_batches;
use skep_formats::{Classes, Format, Result, ScanColumn, ScanRequest, Split};

use crate::table::Table;

fn table(columns: &str) -> Table {
    Table { classes: Classes::ORC, ..Table::new(columns) }
}

fn split(file: &[u8]) -> Split<'static> {
    Split::whole("000000_0", file.len() as u64, Cursor::new(file.to_vec()))
}

fn write(table: &Table, rows: &RecordBatch, batch_rows: usize) -> Vec<u8> {
    let (mut writer, mut file) = (table.format().unwrap().writer(None).unwrap(), Vec::new());
    for start in (0..rows.num_rows()).step_by(batch_rows) {
        writer.write(&rows.slice(start, batch_rows.min(rows.num_rows() - start)), &mut file).unwrap();
    }
    writer.finish(&mut file).unwrap();
    file
}

/// The rows of a file that is read as this many splits.
fn scan(table: &Table, request: &ScanRequest, file: &[u8], splits: u64) -> Result<RecordBatch> {
    let part = |part| file.len() as u64 * part / splits..file.len() as u64 * (part + 1) / splits;
    let splits = (0..splits).map(part).map(|range: Range<u64>| Split { range, ..split(file) });
    scan_splits(table, &*table.format()?, request, splits)
}

fn scan_splits<'a>(
    table: &Table,
    format: &dyn Format,
    request: &ScanRequest,
    splits: impl IntoIterator<Item = Split<'a>>,
) -> Result<RecordBatch> {
    let (mut scanner, mut batches) = (format.scanner(request)?, Vec::new());
    for split in splits {
        scanner.open(split)?;
        while let Some(batch) = scanner.next_batch()? {
            batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
            batches.push(batch);
        }
    }
    Ok(concat_batches(&ScanColumn::schema(&request.projection, &table.columns)?, &batches)?)
}

fn everything(table: &Table) -> ScanRequest {
    ScanRequest::new(0..table.columns.len())
}

#[track_caller]
fn assert_same(found: &RecordBatch, expected: &RecordBatch) {
    assert_eq!(found.num_rows(), expected.num_rows());
    for (position, field) in expected.schema().fields().iter().enumerate() {
        assert!(found.column(position) == expected.column(position), "column {} differs", field.name());
    }
}
