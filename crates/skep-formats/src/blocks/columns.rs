//! The columns of a batch: filters first, and the other columns only for the rows that pass.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch};
use arrow::compute::FilterBuilder;
use skep_types::{Column, HiveType};

use super::unparsed::UnparsedValues;
use super::{Blocks, NewDecoder, Row};
use crate::decode::{Decoder, Span, join};
use crate::steps::Steps;
use crate::{Result, ScanColumn, ScanRequest};

/// Where the values of some rows are found.
pub(super) struct Fields<'a> {
    pub(super) blocks: &'a dyn Blocks,
    pub(super) offsets: Option<Int64Array>,
}

/// A column that the scan yields or filters on.
struct Slot {
    column: ScanColumn,
    decoder: Box<dyn Decoder>,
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

pub(super) struct Columns {
    steps: Steps,
    /// One for each of the steps' columns.
    slots: Vec<Slot>,
    unparsed_values: Option<UnparsedValues>,
    /// Rows have been read since the last batch ended.
    started: bool,
    spans: Vec<Span>,
}

impl Columns {
    pub(super) fn new(columns: &[Column], request: &ScanRequest, decoder: NewDecoder) -> Result<Self> {
        let steps = Steps::of_stored_rows(request, columns)?;
        let slot = |&column: &ScanColumn| {
            let hive_type = match column {
                ScanColumn::Data(position) => &columns[position].hive_type,
                _ => &HiveType::Void,
            };
            Slot { column, decoder: decoder(hive_type), held: None, passed: Vec::new(), unparsed: 0 }
        };
        let slots = steps.columns.iter().map(slot).collect();
        let unparsed_values = request.lists_unparsed.then(|| UnparsedValues::new(columns, decoder));
        Ok(Self { steps, slots, unparsed_values, started: false, spans: Vec::new() })
    }

    pub(super) fn has_filters(&self) -> bool {
        !self.steps.filters.is_empty()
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
        for (step, (filter, input)) in self.steps.filters.iter().enumerate() {
            let array = |slot: &usize| {
                let slot = &mut self.slots[*slot];
                if let Some(held) = &slot.held {
                    return Ok(held.clone());
                }
                slot.decode(fields, rows, &mut self.spans)?;
                Ok(slot.held.insert(slot.decoder.finish()?).clone())
            };
            let arrays = input.columns.iter().map(array).collect::<Result<_>>()?;
            let passes = filter.evaluate(&input.batch(arrays, rows.len())?)?;
            let count = passes.true_count();
            if count == 0 {
                return Ok(0);
            } else if count < rows.len() {
                passes.values().set_indices().enumerate().for_each(|(to, from)| rows[to] = rows[from]);
                rows = &mut rows[..count];
                let needed = self.slots.iter_mut().enumerate().filter(|(at, _)| self.steps.is_needed_after(step, *at));
                narrow(needed.map(|(_, slot)| slot), &passes)?;
            }
        }
        for (_, slot) in self.slots.iter_mut().enumerate().filter(|(at, _)| self.steps.is_yielded(*at)) {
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
        let output = &self.steps.output;
        let arrays = output.columns.iter().zip(output.schema.fields()).map(array).collect::<Result<_>>()?;
        let batch = output.batch(arrays, rows)?;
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
