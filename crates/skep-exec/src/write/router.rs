//! Finding the part of each row: its dynamic partition and its bucket.

use datafusion::arrow::array::{RecordBatch, UInt32Array};
use datafusion::arrow::compute::take_record_batch;
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;
use skep_formats::carrier::arrow_schema;
use skep_types::Column;

use crate::Result;

/// Numbers the parts of batches that end with the keys that choose them.
pub(super) struct Router {
    key_count: usize,
    distinct: Box<dyn GroupValues>,
    /// The part of each distinct row of keys. NULL and the empty string share one.
    parts: Vec<Option<u32>>,
    groups: Vec<usize>,
}

impl Router {
    pub(super) fn new(keys: &[Column]) -> Result<Self> {
        let distinct = new_group_values(arrow_schema(keys), &GroupOrdering::None)?;
        Ok(Self { key_count: keys.len(), distinct, parts: Vec::new(), groups: Vec::new() })
    }

    /// Adds each row's part to `routes`, and gives the rows without their keys. `number` is asked once for each
    /// new row of keys.
    pub(super) fn route(
        &mut self,
        batch: &RecordBatch,
        routes: &mut Vec<u32>,
        number: impl Fn(&RecordBatch, usize) -> Result<u32>,
    ) -> Result<RecordBatch> {
        let data_columns = batch.num_columns() - self.key_count;
        let keys = batch.project(&Vec::from_iter(data_columns..batch.num_columns()))?;
        self.distinct.intern(keys.columns(), &mut self.groups)?;
        self.parts.resize(self.distinct.len(), None);
        for (row, &group) in self.groups.iter().enumerate() {
            routes.push(match self.parts[group] {
                Some(part) => part,
                None => *self.parts[group].insert(number(&keys, row)?),
            });
        }
        Ok(batch.project(&Vec::from_iter(0..data_columns))?)
    }
}

/// A batch for each heap that has rows, which keep their order. `heaps` gives each row's, below `count`.
pub(super) fn split(
    rows: &RecordBatch,
    heaps: impl Iterator<Item = u32>,
    count: u32,
) -> impl Iterator<Item = Result<(u32, RecordBatch)>> {
    let mut members = vec![Vec::new(); count as usize];
    for (row, heap) in (0u32..).zip(heaps) {
        members[heap as usize].push(row);
    }
    (0..).zip(members).filter(|(_, members)| !members.is_empty()).map(|(heap, members)| {
        let is_whole = members.len() == rows.num_rows();
        Ok((heap, if is_whole { rows.clone() } else { take_record_batch(rows, &UInt32Array::from(members))? }))
    })
}
