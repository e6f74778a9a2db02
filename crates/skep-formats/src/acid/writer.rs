//! Writing a file of events.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, Int64Array, RecordBatch, StructArray, new_null_array};
use arrow::datatypes::{Field, Fields};
use arrow::error::ArrowError;
use skep_types::{Column, HiveType, StructField};

use super::{EVENT_COLUMNS, EventField, RowId, VERSION_KEY};
use crate::carrier::arrow_type;
use crate::orc::{OrcFormat, OrcWriter};
use crate::{Descriptor, FileWriter, Result};

const INSERT: i32 = 0;
const DELETE: i32 = 2;

/// What the batches of an [`EventWriter`] hold. Identities must come in rising order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Events {
    /// The table's columns, for new rows whose identities count up from this one.
    New(RowId),
    /// The table's columns and then the [identity](RowId::column) that each row keeps.
    Kept,
    /// Only the identities of rows that this write deletes.
    Deleted(i64),
}

/// Makes one `bucket_N` file of a full transactional table.
pub struct EventWriter {
    orc: OrcWriter,
    row_type: HiveType,
    events: Events,
    written: u64,
    last: RowId,
    /// The identity of the last row of each finished stripe.
    stripe_keys: Vec<RowId>,
}

impl EventWriter {
    /// A writer for an ORC table.
    pub fn new(table: &Descriptor, events: Events) -> Result<Self> {
        let fields = table.columns.iter().map(|column| StructField::new(&column.name, column.hive_type.clone()));
        let row_type = HiveType::Struct(fields.collect());
        let identity =
            [EventField::WriteId, EventField::Bucket, EventField::Row, EventField::Writer].map(EventField::column);
        let [operation, .., row] = EVENT_COLUMNS;
        let columns =
            [&[Column::new(operation, HiveType::Int)], &identity[..], &[Column::new(row, row_type.clone())]].concat();
        let mut properties = table.properties.clone();
        for key in ["orc.bloom.filter.columns", "orc.column.encoding.direct"] {
            if let Some(names) = properties.get_mut(key).filter(|names| *names != "*") {
                let inside = names.split(',').map(|name| format!("{row}.{}", name.trim().trim_matches('`')));
                *names = Vec::from_iter(inside).join(",");
            }
        }
        let orc = OrcFormat::new(&Descriptor { columns: &columns, properties: &properties, ..*table })?.orc_writer()?;
        Ok(Self { orc, row_type, events, written: 0, last: RowId::default(), stripe_keys: Vec::new() })
    }

    /// The identities of a batch's rows as three arrays, and the table's columns.
    fn parts<'a>(&self, batch: &'a RecordBatch) -> Result<(Vec<ArrayRef>, &'a [ArrayRef])> {
        let (count, columns) = (batch.num_rows(), batch.columns());
        if let Events::New(first) = self.events {
            let start = first.row + self.written as i64;
            let rows = Int64Array::from_iter_values(start..start + count as i64);
            let (write_ids, buckets) =
                (Int64Array::from_value(first.write_id, count), Int32Array::from_value(first.bucket, count));
            return Ok((vec![Arc::new(write_ids), Arc::new(buckets), Arc::new(rows)], columns));
        }
        match columns.split_last() {
            Some((ids, columns)) if *ids.data_type() == arrow_type(&RowId::column().hive_type) => {
                Ok((ids.as_struct().columns().to_vec(), columns))
            }
            _ => Err(ArrowError::SchemaError("the batch does not end with the identities of its rows".into()).into()),
        }
    }

    /// Notes the stripes that have ended at or before the last row written.
    fn note_stripes(&mut self, id_in_batch: impl Fn(usize) -> RowId) {
        let ends = &self.orc.stripe_ends()[self.stripe_keys.len()..];
        let key = |end: &u64| (end - self.written).checked_sub(1).map_or(self.last, |at| id_in_batch(at as usize));
        self.stripe_keys.extend(ends.iter().map(key));
    }
}

impl FileWriter for EventWriter {
    fn extension(&self) -> &str {
        ""
    }

    fn write(&mut self, batch: &RecordBatch, out: &mut dyn Write) -> Result<()> {
        let Some(last) = batch.num_rows().checked_sub(1) else { return Ok(()) };
        let ((ids, columns), count) = (self.parts(batch)?, batch.num_rows());
        let (operation, writers, rows): (_, ArrayRef, ArrayRef) = match self.events {
            Events::Deleted(writer) => (
                DELETE,
                Arc::new(Int64Array::from_value(writer, count)),
                new_null_array(&arrow_type(&self.row_type), count),
            ),
            _ => {
                let fields: Fields =
                    columns.iter().map(|column| Field::new("", column.data_type().clone(), true)).collect();
                (INSERT, Arc::clone(&ids[0]), Arc::new(StructArray::try_new(fields, columns.to_vec(), None)?))
            }
        };
        let operations: ArrayRef = Arc::new(Int32Array::from_value(operation, count));
        let arrays = [&[operations], &ids[..], &[writers, rows]].concat();
        self.orc.write(&RecordBatch::try_from_iter(EVENT_COLUMNS.into_iter().zip(arrays))?, out)?;
        let id_at = RowId::reader(&ids);
        self.note_stripes(&id_at);
        (self.written, self.last) = (self.written + count as u64, id_at(last));
        Ok(())
    }

    fn held_bytes(&self) -> usize {
        self.orc.held_bytes()
    }

    fn release(&mut self, out: &mut dyn Write) -> Result<()> {
        self.orc.release(out)
    }

    fn finish(mut self: Box<Self>, out: &mut dyn Write) -> Result<()> {
        self.orc.end_stripe(out)?;
        self.note_stripes(|_| RowId::default());
        let keys = self.stripe_keys.iter().map(|key| format!("{},{},{};", key.write_id, key.bucket, key.row));
        self.orc.set_metadata("hive.acid.key.index", keys.collect::<String>().as_bytes());
        let (inserts, deletes) =
            if let Events::Deleted(_) = self.events { (0, self.written) } else { (self.written, 0) };
        self.orc.set_metadata("hive.acid.stats", format!("{inserts},0,{deletes}").as_bytes());
        self.orc.set_metadata(VERSION_KEY, b"2");
        Box::new(self.orc).finish(out)
    }
}
