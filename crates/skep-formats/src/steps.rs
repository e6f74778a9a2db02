//! A scan's request as steps, each filter and then the output, with every column that they read numbered once.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Schema, SchemaRef};
use arrow::error::ArrowError;
use skep_types::Column;

use crate::{Bounds, Result, RowFilter, ScanColumn, ScanRequest};

pub(crate) struct Steps {
    pub(crate) columns: Vec<ScanColumn>,
    pub(crate) filters: Vec<(RowFilter, Projection)>,
    pub(crate) output: Projection,
    numbers: HashMap<ScanColumn, usize>,
    /// For each column, the position of the last filter that reads it, or more if it is needed after them all.
    last_use: Vec<usize>,
}

/// Some of the steps' columns, as a batch.
pub(crate) struct Projection {
    pub(crate) columns: Vec<usize>,
    pub(crate) schema: SchemaRef,
}

impl Projection {
    pub(crate) fn batch(&self, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
        batch_of(Arc::clone(&self.schema), arrays, rows)
    }

    pub(crate) fn empty_batch(&self) -> RecordBatch {
        RecordBatch::new_empty(Arc::clone(&self.schema))
    }
}

/// A batch that has this many rows even if it has no column.
pub(crate) fn batch_of(schema: SchemaRef, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(schema, arrays, &RecordBatchOptions::new().with_row_count(Some(rows)))?)
}

impl Steps {
    pub(crate) fn new(request: &ScanRequest, table: &[Column]) -> Result<Self> {
        let output = Projection { columns: Vec::new(), schema: Arc::new(Schema::empty()) };
        let mut steps =
            Self { columns: Vec::new(), filters: Vec::new(), output, numbers: HashMap::new(), last_use: Vec::new() };
        for filter in &request.filters {
            let projection = steps.project(filter.columns(), table)?;
            steps.filters.push((filter.clone(), projection));
        }
        steps.output = steps.project(&request.projection, table)?;
        Ok(steps)
    }

    /// The same for a format that has only the table's columns and the rows' offsets.
    pub(crate) fn of_stored_rows(request: &ScanRequest, table: &[Column]) -> Result<Self> {
        let steps = Self::new(request, table)?;
        match steps.columns.iter().find(|column| !matches!(column, ScanColumn::Data(_) | ScanColumn::RowOffset)) {
            Some(column) => Err(ArrowError::SchemaError(format!("only ORC has the column {column:?}")).into()),
            None => Ok(steps),
        }
    }

    /// Numbers the columns of a step that comes after the filters so far.
    pub(crate) fn project(&mut self, wanted: &[ScanColumn], table: &[Column]) -> Result<Projection> {
        let schema = ScanColumn::schema(wanted, table)?;
        let mut columns = Vec::with_capacity(wanted.len());
        for &column in wanted {
            let number = *self.numbers.entry(column).or_insert_with(|| {
                self.columns.push(column);
                self.last_use.push(0);
                self.columns.len() - 1
            });
            self.last_use[number] = self.filters.len();
            columns.push(number);
        }
        Ok(Projection { columns, schema })
    }

    /// Whether anything after the filter at this position reads the column.
    pub(crate) fn is_needed_after(&self, filter: usize, column: usize) -> bool {
        self.last_use[column] > filter
    }

    /// Whether anything after all the filters does.
    pub(crate) fn is_yielded(&self, column: usize) -> bool {
        self.last_use[column] == self.filters.len()
    }

    /// The filters that statistics can answer.
    pub(crate) fn bounded_filters(&self) -> impl Iterator<Item = &(RowFilter, Projection)> {
        self.filters.iter().filter(|(filter, _)| filter.tests_bounds())
    }

    /// Which runs of rows of these lengths may hold one that passes all the filters, given each column's bounds.
    pub(crate) fn may_match(
        &self,
        row_counts: &[u64],
        bounds_of: impl Fn(usize) -> Result<Bounds>,
    ) -> Result<BooleanBuffer> {
        let mut kept = BooleanBuffer::new_set(row_counts.len());
        if row_counts.is_empty() {
            return Ok(kept);
        }
        let mut known: Vec<Option<Bounds>> = vec![None; self.columns.len()];
        for (filter, projection) in self.bounded_filters() {
            let bounds = projection.columns.iter().map(|&column| match &mut known[column] {
                Some(bounds) => Ok(bounds.clone()),
                unknown => Ok(unknown.insert(bounds_of(column)?).clone()),
            });
            kept = &kept & &filter.may_match(&bounds.collect::<Result<Vec<_>>>()?, row_counts)?;
        }
        Ok(kept)
    }
}
