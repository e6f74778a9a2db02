//! The columns of a batch: filters first, and the other columns only for the rows that pass.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions};
use arrow::compute::FilterBuilder;
use arrow::datatypes::SchemaRef;
use skep_types::{Column, HiveType};

use super::unparsed::UnparsedValues;
use super::{Blocks, NewDecoder, Row};
use crate::decode::{Decoder, Span, join};
use crate::{Result, RowFilter, ScanColumn, ScanRequest};

/// Where the values of some rows are found.
pub(super) struct Fields<'a> {
    pub(super) blocks: &'a dyn Blocks,
    pub(super) offsets: Option<Int64Array>,
}

/// A column that the scan yields or filters on.
struct Slot {
    column: ScanColumn,
    decoder: Box<dyn Decoder>,
    /// How many steps need it, where each filter is a step and the output is the last.
    needed_until: usize,
    /// Its values in the rows at hand, once a filter has had them decoded.
    held: Option<ArrayRef>,
    /// Held values that passed, waiting for the batch to end. Other columns wait in their decoder.
    passed: Vec<ArrayRef>,
    unparsed: u64,
}

impl Slot {
    fn decode(&mut self, fields: &Fields, rows: &[Row], spans: &mut Vec<Span>) -> Result<()> {
        if let ScanColumn::Data(position) = self.column {
            let text = fields.blocks.fields(position, rows, spans);
            self.unparsed += self.decoder.append(&text, spans).map_err(|error| fields.blocks.locate(error))?;
        }
        Ok(())
    }
}

/// The slots that make a batch, with its schema.
struct Layout {
    slots: Vec<usize>,
    schema: SchemaRef,
}

impl Layout {
    fn batch(&self, arrays: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?)
    }
}

pub(super) struct Columns {
    slots: Vec<Slot>,
    filters: Vec<(RowFilter, Layout)>,
    output: Layout,
    unparsed_values: Option<UnparsedValues>,
    /// Rows have been read since the last batch ended.
    started: bool,
    spans: Vec<Span>,
}

impl Columns {
    pub(super) fn new(columns: &[Column], request: &ScanRequest, decoder: NewDecoder) -> Result<Self> {
        let mut slots = Vec::new();
        let mut slot_of = std::collections::HashMap::new();
        let mut layout = |step: usize, wanted: &[ScanColumn]| -> Result<Layout> {
            let schema = ScanColumn::schema(wanted, columns)?;
            let slot = |&column: &ScanColumn| {
                let slot = *slot_of.entry(column).or_insert_with(|| {
                    let hive_type = match column {
                        ScanColumn::Data(position) => &columns[position].hive_type,
                        _ => &HiveType::Void,
                    };
                    let decoder = decoder(hive_type);
                    slots.push(Slot { column, decoder, needed_until: 0, held: None, passed: Vec::new(), unparsed: 0 });
                    slots.len() - 1
                });
                slots[slot].needed_until = step + 1;
                slot
            };
            Ok(Layout { slots: wanted.iter().map(slot).collect(), schema })
        };
        let filters = request.filters.iter().enumerate();
        let filters = filters.map(|(step, filter)| Ok((filter.clone(), layout(step, filter.columns())?)));
        let filters = filters.collect::<Result<Vec<_>>>()?;
        let output = layout(filters.len(), &request.projection)?;
        let unparsed_values = request.lists_unparsed.then(|| UnparsedValues::new(columns, decoder));
        Ok(Self { slots, filters, output, unparsed_values, started: false, spans: Vec::new() })
    }

    pub(super) fn has_filters(&self) -> bool {
        !self.filters.is_empty()
    }

    pub(super) fn take_unparsed(&mut self) -> Vec<(usize, u64)> {
        let count = |slot: &mut Slot| match (slot.column, std::mem::take(&mut slot.unparsed)) {
            (ScanColumn::Data(position), count @ 1..) => Some((position, count)),
            _ => None,
        };
        self.slots.iter_mut().filter_map(count).collect()
    }

    /// Adds the rows that pass to the batch, and says how many did. It reorders `rows`.
    pub(super) fn read(&mut self, fields: &Fields, mut rows: &mut [Row]) -> Result<usize> {
        self.started = true;
        for slot in &mut self.slots {
            let offsets = fields.offsets.as_ref().filter(|_| slot.column == ScanColumn::RowOffset);
            slot.held = offsets.map(|offsets| Arc::new(offsets.clone()) as ArrayRef);
        }
        for (step, (filter, layout)) in self.filters.iter().enumerate() {
            let array = |slot: &usize| {
                let slot = &mut self.slots[*slot];
                if let Some(held) = &slot.held {
                    return Ok(held.clone());
                }
                slot.decode(fields, rows, &mut self.spans)?;
                Ok(slot.held.insert(slot.decoder.finish()?).clone())
            };
            let arrays = layout.slots.iter().map(array).collect::<Result<_>>()?;
            let passes = filter.evaluate(&layout.batch(arrays, rows.len())?)?;
            let count = passes.true_count();
            if count == 0 {
                return Ok(0);
            } else if count < rows.len() {
                passes.values().set_indices().enumerate().for_each(|(to, from)| rows[to] = rows[from]);
                rows = &mut rows[..count];
                narrow(self.slots.iter_mut().filter(|slot| slot.needed_until > step + 1), &passes)?;
            }
        }
        for slot in self.slots.iter_mut().filter(|slot| slot.needed_until > self.filters.len()) {
            match slot.held.take() {
                Some(held) => slot.passed.push(compact(held)),
                None => slot.decode(fields, rows, &mut self.spans)?,
            }
        }
        if let Some(unparsed_values) = &mut self.unparsed_values {
            unparsed_values.find(fields.blocks, rows)?;
        }
        Ok(rows.len())
    }

    pub(super) fn finish(&mut self, rows: usize) -> Result<RecordBatch> {
        self.started = false;
        self.slots.iter_mut().for_each(|slot| slot.held = None);
        let array = |(slot, field): (&usize, &arrow::datatypes::FieldRef)| {
            let slot = &mut self.slots[*slot];
            let array = match slot.held.take() {
                // The projection names the column again.
                Some(array) => array,
                None if rows > 0 && slot.passed.is_empty() => slot.decoder.finish()?,
                None => join(&mut slot.passed, field.data_type())?,
            };
            Ok(slot.held.insert(array).clone())
        };
        let arrays = self.output.slots.iter().zip(self.output.schema.fields()).map(array).collect::<Result<_>>()?;
        let batch = self.output.batch(arrays, rows)?;
        match &mut self.unparsed_values {
            Some(unparsed_values) => unparsed_values.add_to(batch),
            None => Ok(batch),
        }
    }

    /// Drops the rows that a failed read left behind. They may be half made, and so make no array.
    pub(super) fn discard(&mut self) {
        if std::mem::take(&mut self.started) {
            for slot in &mut self.slots {
                slot.passed.clear();
                slot.decoder.finish().ok();
            }
            self.unparsed_values.iter_mut().for_each(UnparsedValues::discard);
        }
    }
}

/// Keeps only the rows that pass in the columns that are already decoded.
fn narrow<'a>(slots: impl Iterator<Item = &'a mut Slot>, passes: &BooleanArray) -> Result<()> {
    let mut predicate = None;
    for held in slots.filter_map(|slot| slot.held.as_mut()) {
        *held = predicate.get_or_insert_with(|| FilterBuilder::new(passes).build()).filter(held)?;
    }
    Ok(())
}

/// Lets go of the strings of rows that a filter dropped, when they are most of the column's bytes.
fn compact(array: ArrayRef) -> ArrayRef {
    match array.as_string_view_opt() {
        Some(strings) => {
            let held: usize = strings.data_buffers().iter().map(|buffer| buffer.len()).sum();
            if held > 0 && strings.total_buffer_bytes_used() < held / 2 { Arc::new(strings.gc()) } else { array }
        }
        None => array,
    }
}
