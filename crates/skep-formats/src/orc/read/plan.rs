//! A scan's request, with each column that it reads numbered once.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::SchemaRef;
use prost::bytes::Bytes;

use super::File;
use super::binding::Origin;
use super::bounds::bounds;
use crate::acid::{EventField, RowId, Snapshot};
use crate::orc::OrcFormat;
use crate::{Bounds, Result, RowFilter, ScanColumn, ScanRequest};

/// Positions within a batch have 32 bits.
const MOST_BATCH_ROWS: usize = 1 << 24;

pub(super) struct Plan {
    pub(super) format: OrcFormat,
    /// The columns that are filtered on or yielded.
    pub(super) columns: Vec<ScanColumn>,
    pub(super) filters: Vec<(RowFilter, Projection)>,
    pub(super) output: Projection,
    pub(super) batch_rows: usize,
    pub(super) snapshot: Option<Arc<Snapshot>>,
    /// How many of the columns the request names. Any others only serve to find deleted rows.
    pub(super) requested: usize,
    /// The fields of an event, if the scan is transactional.
    pub(super) events: Projection,
}

/// Some of the plan's columns, as a batch.
pub(super) struct Projection {
    pub(super) columns: Vec<usize>,
    pub(super) schema: SchemaRef,
}

impl Projection {
    pub(super) fn batch(&self, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?)
    }
}

impl Plan {
    pub(super) fn new(format: &OrcFormat, request: &ScanRequest) -> Result<Self> {
        let (mut columns, mut numbers) = (Vec::new(), std::collections::HashMap::new());
        let mut project = |wanted: &[ScanColumn]| -> Result<_> {
            let number = |&column: &ScanColumn| {
                *numbers.entry(column).or_insert_with(|| {
                    columns.push(column);
                    columns.len() - 1
                })
            };
            let schema = ScanColumn::schema(wanted, &format.columns)?;
            Ok(Projection { columns: wanted.iter().map(number).collect(), schema })
        };
        let filters = request.filters.iter().map(|filter| Ok((filter.clone(), project(filter.columns())?)));
        let (filters, output) = (filters.collect::<Result<_>>()?, project(&request.projection)?);
        let named = request.filters.iter().flat_map(RowFilter::columns).chain(&request.projection);
        let requested = named.collect::<std::collections::HashSet<_>>().len();
        let fields = RowId::COLUMNS.into_iter().chain([ScanColumn::Event(EventField::Writer)]);
        let events = project(&Vec::from_iter(fields.filter(|_| request.transactional.is_some())))?;
        Ok(Self {
            format: format.clone(),
            columns,
            filters,
            output,
            snapshot: request.transactional.clone(),
            requested,
            events,
            batch_rows: request.batch_rows.min(MOST_BATCH_ROWS),
        })
    }

    pub(super) fn tests_bounds(&self) -> bool {
        self.filters.iter().any(|(filter, _)| filter.tests_bounds())
    }

    /// Whether anything after the filter at this position reads the column.
    pub(super) fn is_needed_after(&self, filter: usize, column: usize) -> bool {
        let later = self.filters[filter + 1..].iter().map(|(_, projection)| projection);
        later.chain([&self.output, &self.events]).any(|projection| projection.columns.contains(&column))
    }

    /// Which runs of rows may hold one that passes all the filters. `statistics` has those of a run and a column's id.
    pub(super) fn may_match<'a>(
        &self,
        file: &File,
        row_counts: &[u64],
        statistics: impl Fn(usize, u32) -> Option<&'a Bytes>,
    ) -> Result<BooleanBuffer> {
        let mut known: Vec<Option<Bounds>> = vec![None; self.columns.len()];
        let mut kept = BooleanBuffer::new_set(row_counts.len());
        for (filter, projection) in self.filters.iter().filter(|(filter, _)| filter.tests_bounds()) {
            let bounds_of = |&column: &usize| {
                let found = match (known[column].take(), &file.origins[column]) {
                    (Some(found), _) => found,
                    (None, Origin::Stored(stored)) => {
                        let encoded = (0..row_counts.len()).map(|run| statistics(run, stored.id));
                        bounds(&file.tail, file.is_hybrid, stored, encoded, row_counts)?
                    }
                    (None, Origin::Missing) => Bounds::all_null(row_counts),
                    (None, _) => Bounds::unknown(row_counts.len()),
                };
                Ok(known[column].insert(found).clone())
            };
            let bounds = projection.columns.iter().map(bounds_of).collect::<Result<Vec<_>>>()?;
            kept = &kept & &filter.may_match(&bounds, row_counts)?;
        }
        Ok(kept)
    }
}
