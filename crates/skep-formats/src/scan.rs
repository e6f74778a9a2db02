//! What a scan asks of a format.

use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, NullArray, RecordBatch, UInt64Array};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Fields, Schema, SchemaRef};
use arrow::error::ArrowError;
use skep_types::{Column, HiveType};

use crate::acid::{EventField, Snapshot};
use crate::carrier::arrow_field;
use crate::{Hint, Result};

/// Reads splits one after another, keeping its buffers.
pub trait Scanner: Send {
    /// Starts on a split, and drops whatever is left of the last.
    fn open(&mut self, split: Split) -> Result<()>;

    /// The split's next rows in file order, or `None` at its end. A batch is empty when a long stretch of the file
    /// held no wanted row, so that the caller can stop.
    fn next_batch(&mut self) -> Result<Option<RecordBatch>>;

    /// The values read as NULL since the last call because they did not parse, as pairs of a table column's position
    /// and a count above zero. NULL markers, empty or missing fields and fields that were never decoded do not count.
    fn take_unparsed(&mut self) -> Vec<(usize, u64)> {
        Vec::new()
    }

    /// The signs seen since the last call that the table describes its files wrongly.
    fn take_hints(&mut self) -> Vec<Hint> {
        Vec::new()
    }
}

/// The bytes of a file: a [`File`], a [`Cursor`] or the like.
pub trait Source: Read + Seek + Send {
    /// Says that these ranges are about to be read, so that a distant store can fetch them together. A format that
    /// jumps about in a file calls it for the footer, and again for the wanted columns of each run of rows.
    fn will_read(&mut self, _ranges: &[Range<u64>]) {}
}

impl Source for File {}

impl<T: AsRef<[u8]> + Send> Source for Cursor<T> {}

/// A byte range of a file. Splits that cover a file without overlap yield each of its rows once.
pub struct Split<'a> {
    /// The file's name or path, whose extension picks the codec.
    pub file_name: &'a str,
    /// The file's length. Bytes past it are not read, and a file that ends sooner is an error.
    pub file_length: u64,
    /// The range in which the wanted rows start.
    pub range: Range<u64>,
    /// The whole file.
    pub source: Box<dyn Source>,
}

impl<'a> Split<'a> {
    /// The split that is a whole file.
    pub fn whole(file_name: &'a str, file_length: u64, source: impl Source + 'static) -> Self {
        Self { file_name, file_length, range: 0..file_length, source: Box::new(source) }
    }
}

/// A column that a scan can yield or filter on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ScanColumn {
    /// The table's column at this position.
    Data(usize),
    /// `BLOCK__OFFSET__INSIDE__FILE`, a `BIGINT`: the byte at which the row starts, after any decompression.
    RowOffset,
    /// How many rows come before this one in its file, a `BIGINT`. Only ORC has it.
    RowNumber,
    /// Part of the row's event, in a scan that is [transactional](ScanRequest::transactional).
    Event(EventField),
}

impl ScanColumn {
    /// The schema of a batch of `wanted`, from a table of `columns`.
    pub fn schema(wanted: &[Self], columns: &[Column]) -> Result<SchemaRef> {
        let field = |wanted: &Self| match *wanted {
            Self::Data(position) => columns
                .get(position)
                .map(|column| arrow_field(&column.name, &column.hive_type))
                .ok_or_else(|| ArrowError::SchemaError(format!("the table has no column at position {position}"))),
            Self::Event(field) => Ok(arrow_field(&field.column().name, &field.column().hive_type)),
            Self::RowNumber => Ok(arrow_field("row__number", &HiveType::BigInt)),
            Self::RowOffset => Ok(arrow_field("block__offset__inside__file", &HiveType::BigInt)),
        };
        Ok(Arc::new(Schema::new(wanted.iter().map(field).collect::<Result<Fields, _>>()?)))
    }
}

/// Which columns and rows a scan wants.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScanRequest {
    /// The columns of each batch. With none, a batch has only a row count.
    pub projection: Vec<ScanColumn>,
    /// A row is yielded only if it passes them all. They run in order, each on the rows that are left.
    pub filters: Vec<RowFilter>,
    /// About how many rows make a batch.
    pub batch_rows: usize,
    /// Asks for one more column, a `MAP<STRING,STRING>` from the name of each column whose value did not parse to its
    /// text. It is NULL in a sound row, and a line that did not parse at all is under `*`. A format that parses no text
    /// leaves the column out.
    pub lists_unparsed: bool,
    /// Given if the files are those of a full transactional table, which only ORC can be.
    pub transactional: Option<Arc<Snapshot>>,
}

impl ScanRequest {
    /// A request for all rows of the table's columns at these positions, in batches of 8192.
    pub fn new(positions: impl IntoIterator<Item = usize>) -> Self {
        Self {
            projection: positions.into_iter().map(ScanColumn::Data).collect(),
            filters: Vec::new(),
            batch_rows: 8192,
            lists_unparsed: false,
            transactional: None,
        }
    }
}

type Predicate = dyn Fn(&RecordBatch) -> Result<BooleanArray, ArrowError> + Send + Sync;

type BoundsTest = dyn Fn(&[Bounds], &[u64]) -> Result<BooleanBuffer, ArrowError> + Send + Sync;

/// What a file's statistics say of one column in some runs of rows: stripes, row groups or pages. Each array has an
/// element for each run, which is NULL where nothing is known.
#[derive(Debug, Clone)]
pub struct Bounds {
    /// No value of the run is less, NaN aside. It is the column's [carrier](crate::carrier).
    pub min: ArrayRef,
    /// No value of the run is greater, NaN aside. It is the column's carrier.
    pub max: ArrayRef,
    /// How many of the run's values are NULL.
    pub null_counts: UInt64Array,
}

impl Bounds {
    /// The bounds of a column without statistics.
    pub fn unknown(runs: usize) -> Self {
        let nothing: ArrayRef = Arc::new(NullArray::new(runs));
        Self { min: Arc::clone(&nothing), max: nothing, null_counts: UInt64Array::new_null(runs) }
    }

    /// The bounds of a column that is NULL throughout runs of these lengths.
    pub fn all_null(row_counts: &[u64]) -> Self {
        Self { null_counts: row_counts.to_vec().into(), ..Self::unknown(row_counts.len()) }
    }
}

/// A test of rows that runs before the other columns are decoded.
#[derive(Clone)]
pub struct RowFilter {
    columns: Vec<ScanColumn>,
    predicate: Arc<Predicate>,
    bounds_test: Option<Arc<BoundsTest>>,
}

impl RowFilter {
    /// `predicate` gets batches of just these columns, in this order, and keeps the rows for which it gives true.
    pub fn new(
        columns: Vec<ScanColumn>,
        predicate: impl Fn(&RecordBatch) -> Result<BooleanArray, ArrowError> + Send + Sync + 'static,
    ) -> Self {
        Self { columns, predicate: Arc::new(predicate), bounds_test: None }
    }

    /// Lets formats with statistics skip rows unread. `test` answers [`RowFilter::may_match`].
    pub fn with_bounds_test(
        self,
        test: impl Fn(&[Bounds], &[u64]) -> Result<BooleanBuffer, ArrowError> + Send + Sync + 'static,
    ) -> Self {
        Self { bounds_test: Some(Arc::new(test)), ..self }
    }

    /// Whether statistics are worth decoding for this filter.
    pub fn tests_bounds(&self) -> bool {
        self.bounds_test.is_some()
    }

    /// Which runs of rows may hold one that passes, given each run's length and the bounds of each of the filter's
    /// [columns](RowFilter::columns). The rows of those runs must still be [evaluated](RowFilter::evaluate).
    pub fn may_match(&self, bounds: &[Bounds], row_counts: &[u64]) -> Result<BooleanBuffer> {
        let runs = row_counts.len();
        let Some(test) = &self.bounds_test else { return Ok(BooleanBuffer::new_set(runs)) };
        let fits = |column: &Bounds| [column.min.len(), column.max.len(), column.null_counts.len()] == [runs; 3];
        let answer = (bounds.len() == self.columns.len() && bounds.iter().all(fits)).then(|| test(bounds, row_counts));
        let misfit = || ArrowError::ComputeError(format!("the bounds do not cover a filter's columns in {runs} runs"));
        Ok(answer.transpose()?.filter(|answer| answer.len() == runs).ok_or_else(misfit)?)
    }

    /// The columns that the filter reads.
    pub fn columns(&self) -> &[ScanColumn] {
        &self.columns
    }

    /// Which rows of the batch to keep. The answer has no NULLs.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        let (values, nulls) = (self.predicate)(batch)?.into_parts();
        if values.len() != batch.num_rows() {
            let message = format!("a row filter gave {} answers for {} rows", values.len(), batch.num_rows());
            return Err(ArrowError::ComputeError(message).into());
        }
        Ok(nulls.map_or_else(|| values.clone(), |nulls| &values & nulls.inner()).into())
    }
}

impl fmt::Debug for RowFilter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RowFilter").field("columns", &self.columns).finish_non_exhaustive()
    }
}
