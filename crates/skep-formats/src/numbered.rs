//! Telling the rows of a file apart, in any format.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{DataType, Field, Schema};

use crate::steps::batch_of;
use crate::{Codec, FileWriter, Format, Hint, Result, ScanColumn, ScanRequest, Scanner, Split};

/// A format that reads the same rows and has a [key](Format::row_key).
///
/// If the format has none of its own, the rows are counted as they are read. Files are then neither split nor skipped.
pub fn with_row_key(format: Arc<dyn Format>) -> Arc<dyn Format> {
    if format.row_key().is_some() { format } else { Arc::new(Numbered(format)) }
}

#[derive(Debug)]
struct Numbered(Arc<dyn Format>);

impl Format for Numbered {
    fn is_splittable(&self, _file_name: &str) -> bool {
        false
    }

    fn is_sequential(&self) -> bool {
        self.0.is_sequential()
    }

    fn row_key(&self) -> Option<ScanColumn> {
        Some(ScanColumn::RowNumber)
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        let mut whole = ScanRequest { projection: Vec::new(), filters: Vec::new(), ..request.clone() };
        // The number comes first, and then what the format yields.
        let mut position = |column: &ScanColumn| match whole.projection.iter().position(|known| known == column) {
            _ if *column == ScanColumn::RowNumber => 0,
            Some(at) => at + 1,
            None => {
                whole.projection.push(*column);
                whole.projection.len()
            }
        };
        let mut projection = Vec::from_iter(request.projection.iter().map(&mut position));
        let filter_columns = request.filters.iter().map(|filter| filter.columns().iter().map(&mut position).collect());
        let filters = request.filters.iter().cloned().zip(Vec::from_iter(filter_columns)).collect();
        projection.extend(request.lists_unparsed.then_some(whole.projection.len() + 1));
        Ok(Box::new(Counter { rows: self.0.scanner(&whole)?, filters, projection, next: 0 }))
    }

    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        self.0.writer(codec)
    }
}

struct Counter {
    rows: Box<dyn Scanner>,
    filters: Vec<(crate::RowFilter, Vec<usize>)>,
    projection: Vec<usize>,
    next: i64,
}

impl Scanner for Counter {
    fn open(&mut self, split: Split) -> Result<()> {
        self.next = 0;
        self.rows.open(split)
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(rows) = self.rows.next_batch()? else { return Ok(None) };
        let first = self.next;
        self.next += rows.num_rows() as i64;
        let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(first..self.next));
        let fields =
            [&[Arc::new(Field::new("row__number", DataType::Int64, true))], &rows.schema_ref().fields()[..]].concat();
        let columns = [&[numbers], rows.columns()].concat();
        let mut batch = batch_of(Arc::new(Schema::new(fields)), columns, rows.num_rows())?;
        for (filter, columns) in &self.filters {
            batch = filter_record_batch(&batch, &filter.evaluate(&batch.project(columns)?)?)?;
        }
        let present = self.projection.iter().copied().filter(|&at| at < batch.num_columns());
        Ok(Some(batch.project(&Vec::from_iter(present))?))
    }

    fn take_unparsed(&mut self) -> Vec<(usize, u64)> {
        self.rows.take_unparsed()
    }

    fn take_hints(&mut self) -> Vec<Hint> {
        self.rows.take_hints()
    }
}
