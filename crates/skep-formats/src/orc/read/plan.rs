//! A scan's steps, with the columns that finding its deleted rows adds to them.

use std::sync::Arc;

use arrow::buffer::BooleanBuffer;
use prost::bytes::Bytes;

use super::File;
use super::binding::Origin;
use super::bounds::bounds;
use crate::acid::{EventField, RowId, Snapshot};
use crate::orc::OrcFormat;
use crate::steps::{Projection, Steps};
use crate::{Bounds, Result, ScanColumn, ScanRequest};

/// Positions within a batch have 32 bits.
const MOST_BATCH_ROWS: usize = 1 << 24;

pub(super) struct Plan {
    pub(super) format: OrcFormat,
    pub(super) steps: Steps,
    pub(super) batch_rows: usize,
    pub(super) snapshot: Option<Arc<Snapshot>>,
    /// How many of the columns the request names. Any others only serve to find deleted rows.
    pub(super) requested: usize,
    /// The fields of an event, if the scan is transactional.
    pub(super) events: Projection,
}

impl Plan {
    pub(super) fn new(format: &OrcFormat, request: &ScanRequest) -> Result<Self> {
        let mut steps = Steps::new(request, &format.columns)?;
        let (requested, snapshot) = (steps.columns.len(), request.transactional.clone());
        let fields = RowId::COLUMNS.into_iter().chain([ScanColumn::Event(EventField::Writer)]);
        let events = steps.project(&Vec::from_iter(fields.filter(|_| snapshot.is_some())), &format.columns)?;
        let batch_rows = request.batch_rows.min(MOST_BATCH_ROWS);
        Ok(Self { format: format.clone(), steps, batch_rows, snapshot, requested, events })
    }

    /// Which runs of rows may hold one that passes all the filters. `statistics` has those of a run and a column's id.
    pub(super) fn may_match<'a>(
        &self,
        file: &File,
        row_counts: &[u64],
        statistics: impl Fn(usize, u32) -> Option<&'a Bytes>,
    ) -> Result<BooleanBuffer> {
        self.steps.may_match(row_counts, |column| match &file.origins[column] {
            Origin::Stored(stored) => {
                let encoded = (0..row_counts.len()).map(|run| statistics(run, stored.id));
                bounds(&file.tail, file.is_hybrid, stored, encoded, row_counts)
            }
            Origin::Missing => Ok(Bounds::all_null(row_counts)),
            _ => Ok(Bounds::unknown(row_counts.len())),
        })
    }
}
