//! Sorting rows by their dynamic partition.

use std::collections::HashMap;

use datafusion::arrow::array::{RecordBatch, UInt32Array};
use datafusion::arrow::compute::{concat_batches, take_record_batch};
use datafusion::arrow::row::{RowConverter, SortField};
use skep_formats::carrier::arrow_type;
use skep_functions::Context;
use skep_types::Column;

use crate::Result;
use crate::partition::value_texts;

/// Rows are held back until each partition would get about this many, since encoding a few rows costs nearly as much.
const ROWS_A_PARTITION: usize = 256;
const MOST_HELD_BYTES: usize = 32 << 20;

/// Takes batches that end with the dynamic keys, and gives runs of rows that share a partition.
pub(super) struct Router {
    keys: Vec<Column>,
    converter: RowConverter,
    /// Each partition's number, by its keys in Arrow's row format.
    by_keys: HashMap<Box<[u8]>, u32>,
    /// The same by its values, because NULL and the empty string are one partition.
    by_values: HashMap<Vec<String>, u32>,
    /// The values of each partition, in the order in which they turned up.
    partitions: Vec<Vec<String>>,
    held: Vec<RecordBatch>,
    held_bytes: usize,
    /// The partition of each row that is held.
    routes: Vec<u32>,
}

impl Router {
    pub(super) fn new(keys: &[Column]) -> Result<Self> {
        Ok(Self {
            keys: keys.to_vec(),
            converter: RowConverter::new(keys.iter().map(|key| SortField::new(arrow_type(&key.hive_type))).collect())?,
            by_keys: HashMap::new(),
            by_values: HashMap::new(),
            partitions: Vec::new(),
            held: Vec::new(),
            held_bytes: 0,
            routes: Vec::new(),
        })
    }

    pub(super) fn partitions(&self) -> &[Vec<String>] {
        &self.partitions
    }

    pub(super) fn push(&mut self, batch: &RecordBatch, context: &Context) -> Result<()> {
        let data_columns = batch.num_columns() - self.keys.len();
        let keys = batch.project(&Vec::from_iter(data_columns..batch.num_columns()))?;
        for (row, encoded) in self.converter.convert_columns(keys.columns())?.iter().enumerate() {
            let number = match self.by_keys.get(encoded.data()) {
                Some(&number) => number,
                None => {
                    let number = self.number_of(value_texts(&self.keys, &keys, row, context)?);
                    self.by_keys.insert(encoded.data().into(), number);
                    number
                }
            };
            self.routes.push(number);
        }
        self.held_bytes += batch.get_array_memory_size();
        self.held.push(batch.project(&Vec::from_iter(0..data_columns))?);
        Ok(())
    }

    fn number_of(&mut self, values: Vec<String>) -> u32 {
        *self.by_values.entry(values).or_insert_with_key(|values| {
            self.partitions.push(values.clone());
            self.partitions.len() as u32 - 1
        })
    }

    pub(super) fn is_full(&self) -> bool {
        self.routes.len() >= self.partitions.len() * ROWS_A_PARTITION || self.held_bytes >= MOST_HELD_BYTES
    }

    /// The rows that are held, without their keys, as one batch for each partition. Rows keep their order.
    pub(super) fn drain(&mut self) -> Result<Vec<(usize, RecordBatch)>> {
        let (held, routes) = (std::mem::take(&mut self.held), std::mem::take(&mut self.routes));
        self.held_bytes = 0;
        let rows = match &held[..] {
            [] => return Ok(Vec::new()),
            [only] => only.clone(),
            [first, ..] => concat_batches(first.schema_ref(), &held)?,
        };
        let mut members = vec![Vec::new(); self.partitions.len()];
        for (row, number) in (0u32..).zip(routes) {
            members[number as usize].push(row);
        }
        let run = |(number, members): (usize, Vec<u32>)| {
            let whole = members.len() == rows.num_rows();
            Ok((number, if whole { rows.clone() } else { take_record_batch(&rows, &UInt32Array::from(members))? }))
        };
        members.into_iter().enumerate().filter(|(_, members)| !members.is_empty()).map(run).collect()
    }
}
