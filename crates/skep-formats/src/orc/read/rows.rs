//! The batches of one stripe. Filters run first, and each column is decoded only for the rows that are left.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, RecordBatch, StringViewArray, new_null_array,
};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{FilterBuilder, concat};
use arrow::datatypes::{DataType, UInt32Type};

use super::binding::{Origin, Stored};
use super::column::Column;
use super::liveness::{Liveness, live_events};
use super::plan::Plan;
use super::stripe::Stripe;
use super::wanted::Wanted;
use super::{File, Reading, Share, group_rows};
use crate::Result;
use crate::acid::RowId;
use crate::steps::Projection;

pub(super) struct StripeRows {
    /// `None` if no column comes from the file, as when rows are counted.
    stripe: Option<Stripe>,
    /// The rows in a row group, if the columns can seek.
    stride: Option<u64>,
    /// One for each of the plan's columns that the file has.
    cursors: Vec<Option<Cursor>>,
    /// For each filter that reads only a dictionary, whether each entry passes, and last whether NULL does.
    verdicts: Vec<Option<Vec<bool>>>,
    /// The rows still to read.
    runs: VecDeque<Range<u64>>,
    first_row: u64,
    offset: u64,
}

/// A column, and how far it has been read. It falls behind while filters leave no row.
struct Cursor {
    column: Column,
    row: u64,
    /// The converted entries and a NULL, if the column yields the keys of its dictionary.
    dictionary: Option<ArrayRef>,
}

/// A batch in the making.
struct Partial {
    rows: Range<u64>,
    /// The rows that have passed the filters so far, unless all have.
    picks: Option<Vec<u32>>,
    /// Those rows of each column that has been decoded.
    arrays: Vec<Option<ArrayRef>>,
}

impl Partial {
    fn wanted(&self) -> Wanted<'_> {
        Wanted::new((self.rows.end - self.rows.start) as usize, self.picks.as_deref())
    }

    fn keep(&mut self, passed: BooleanBuffer) -> Result<()> {
        let mut picks = Vec::with_capacity(passed.count_set_bits());
        match &self.picks {
            Some(before) => picks.extend(passed.set_indices().map(|row| before[row])),
            None => picks.extend(passed.set_indices_u32()),
        }
        self.picks = Some(picks);
        let predicate = FilterBuilder::new(&BooleanArray::from(passed)).build();
        for array in self.arrays.iter_mut().flatten() {
            *array = predicate.filter(array)?;
        }
        Ok(())
    }
}

impl StripeRows {
    pub(super) fn open(plan: &Plan, file: &File, reading: &mut Reading, share: &Share) -> Result<Self> {
        let place = &file.tail.footer.stripes[share.stripe];
        let mut rows = Self {
            stripe: None,
            stride: None,
            cursors: file.origins.iter().map(|_| None).collect(),
            verdicts: vec![None; plan.steps.filters.len()],
            runs: [share.rows.clone()].into(),
            first_row: share.first_row,
            offset: place.offset,
        };
        if !file.origins.iter().any(|origin| matches!(origin, Origin::Stored(_))) {
            return Ok(rows);
        }
        let mut stripe = Stripe::open(&mut reading.input, &file.tail, place, &plan.format.read)?;
        for (cursor, origin) in rows.cursors.iter_mut().zip(&file.origins) {
            if let Origin::Stored(Stored { id, parents, hive_type, .. }) = origin {
                let column = Column::new(&stripe, *id, hive_type)?;
                let column = parents.iter().fold(column, |column, &parent| column.inside(&stripe, parent));
                *cursor = Some(Cursor { column, row: 0, dictionary: None });
            }
        }
        let groups = rows.choose_groups(plan, file, &mut stripe, reading, share)?;
        let mut ranges = Vec::new();
        rows.columns().for_each(|column| column.ranges(reading, &stripe, &groups, &mut ranges));
        if !rows.runs.is_empty() {
            reading.input.will_read(ranges);
            rows.judge_dictionaries(plan, file, reading)?;
        }
        rows.stripe = Some(stripe);
        Ok(rows)
    }

    fn columns(&mut self) -> impl Iterator<Item = &mut Column> {
        self.cursors.iter_mut().flatten().map(|cursor| &mut cursor.column)
    }

    /// Reads the row index if it may save work, and narrows the runs by its statistics. Gives them in row groups.
    fn choose_groups(
        &mut self,
        plan: &Plan,
        file: &File,
        stripe: &mut Stripe,
        reading: &mut Reading,
        share: &Share,
    ) -> Result<Vec<Range<usize>>> {
        let place = &file.tail.footer.stripes[share.stripe];
        let (total, stride) = (place.number_of_rows, group_rows(&file.tail, place));
        let mut ids = Vec::new();
        self.columns().for_each(|column| column.indexed_ids(&mut ids));
        ids.sort_unstable();
        ids.dedup();
        let may_skip = total > stride && (share.rows != (0..total) || !plan.steps.filters.is_empty());
        if !may_skip || !stripe.read_indexes(&mut reading.input, &ids, total.div_ceil(stride))? {
            return Ok(Vec::from([0..usize::MAX; 1]));
        }
        let groups = (share.rows.start / stride) as usize..share.rows.end.div_ceil(stride) as usize;
        let row = |group: usize| (group as u64 * stride).min(total);
        let row_counts: Vec<_> = groups.clone().map(|group| row(group + 1) - row(group)).collect();
        let kept =
            plan.may_match(file, &row_counts, |run, id| stripe.entry(id, groups.start + run)?.statistics.as_ref())?;
        let kept: Vec<_> = kept.set_slices().map(|(start, end)| groups.start + start..groups.start + end).collect();
        self.runs = kept.iter().map(|groups| row(groups.start)..row(groups.end)).collect();
        self.stride = Some(stride);
        Ok(kept)
    }

    /// Runs each filter that reads only a column with a dictionary on that dictionary, if it is shorter than the rows.
    fn judge_dictionaries(&mut self, plan: &Plan, file: &File, reading: &mut Reading) -> Result<()> {
        let rows: u64 = self.runs.iter().map(|run| run.end - run.start).sum();
        for ((filter, projection), verdicts) in plan.steps.filters.iter().zip(&mut self.verdicts) {
            let &[column] = &projection.columns[..] else { continue };
            let (Some(cursor), Origin::Stored(stored)) = (&mut self.cursors[column], &file.origins[column]) else {
                continue;
            };
            let Some(dictionary) = cursor.column.dictionary().filter(|found| found.size as u64 <= rows / 2) else {
                continue;
            };
            let entries =
                stored.conversion.apply(&concat(&[dictionary.entries(reading)?, &StringViewArray::new_null(1)])?)?;
            // A filter may fail on an entry that no row gets to it with, so rows have the last word.
            let Ok(passed) = filter.evaluate(&projection.batch(vec![Arc::clone(&entries)], entries.len())?) else {
                continue;
            };
            if passed.true_count() == 0 {
                self.runs.clear();
                break;
            }
            (dictionary.yields_keys, cursor.dictionary) = (true, Some(entries));
            *verdicts = Some(passed.values().iter().collect());
        }
        Ok(())
    }

    pub(super) fn next_batch(
        &mut self,
        plan: &Plan,
        file: &File,
        reading: &mut Reading,
    ) -> Result<Option<RecordBatch>> {
        let Some(run) = self.runs.pop_front() else { return Ok(None) };
        let end = run.end.min(run.start + file.batch_rows as u64);
        if end < run.end {
            self.runs.push_front(end..run.end);
        }
        let mut partial = Partial { rows: run.start..end, picks: None, arrays: vec![None; plan.steps.columns.len()] };
        // Deleted rows go last, when the fewest are left to look up.
        let mut has_deleted = !matches!(file.liveness, Liveness::All);
        for (position, (filter, projection)) in plan.steps.filters.iter().enumerate() {
            let passed = if self.verdicts[position].is_some() {
                let keys = self.decode(file, reading, &mut partial, projection.columns[0], &DataType::UInt32)?;
                look_up(&keys, self.verdicts[position].as_deref().unwrap_or_default())
            } else {
                let mut passed = filter.evaluate(&self.batch(file, reading, &mut partial, projection)?);
                // A row that is gone must not fail the query.
                if passed.is_err() && std::mem::take(&mut has_deleted) {
                    self.drop_deleted(plan, file, reading, &mut partial)?;
                    passed = filter.evaluate(&self.batch(file, reading, &mut partial, projection)?);
                }
                passed?.into_parts().0
            };
            for &column in projection.columns.iter().filter(|&&column| !plan.steps.is_needed_after(position, column)) {
                partial.arrays[column] = None;
            }
            match passed.count_set_bits() {
                0 => return Ok(Some(plan.steps.output.empty_batch())),
                count if count < passed.len() => partial.keep(passed)?,
                _ => {}
            }
        }
        if has_deleted {
            self.drop_deleted(plan, file, reading, &mut partial)?;
        }
        self.batch(file, reading, &mut partial, &plan.steps.output).map(Some)
    }

    fn drop_deleted(&mut self, plan: &Plan, file: &File, reading: &mut Reading, partial: &mut Partial) -> Result<()> {
        let live = match &file.liveness {
            Liveness::All => None,
            Liveness::ByPosition(first, deleted) => {
                let row = first.row.wrapping_add((self.first_row + partial.rows.start) as i64);
                let wanted = partial.wanted();
                deleted.lacks_run(RowId { row, ..*first }, wanted.count).map(|live| wanted.gather_bits(&live))
            }
            Liveness::ByEvent(view) => {
                let live = live_events(view, self.batch(file, reading, partial, &plan.events)?.columns());
                let hidden = plan.events.columns.iter().filter(|&&column| column >= plan.requested);
                hidden.for_each(|&column| partial.arrays[column] = None);
                live
            }
        };
        live.filter(|live| live.count_set_bits() < live.len()).map_or(Ok(()), |live| partial.keep(live))
    }

    fn batch(
        &mut self,
        file: &File,
        reading: &mut Reading,
        partial: &mut Partial,
        of: &Projection,
    ) -> Result<RecordBatch> {
        let mut arrays = Vec::with_capacity(of.columns.len());
        for (&column, field) in of.columns.iter().zip(of.schema.fields()) {
            let array = self.decode(file, reading, partial, column, field.data_type())?;
            arrays.push(match self.cursors[column].as_ref().and_then(|cursor| cursor.dictionary.as_ref()) {
                Some(entries) => crate::lookup::look_up(entries, array.as_primitive())?,
                None => array,
            });
        }
        of.batch(arrays, partial.wanted().rows())
    }

    /// The rows that are left of one of the plan's columns.
    fn decode(
        &mut self,
        file: &File,
        reading: &mut Reading,
        partial: &mut Partial,
        column: usize,
        data_type: &DataType,
    ) -> Result<ArrayRef> {
        if let Some(array) = &partial.arrays[column] {
            return Ok(Arc::clone(array));
        }
        let (wanted, start) = (partial.wanted(), partial.rows.start);
        let array = match (&file.origins[column], &mut self.cursors[column], &self.stripe) {
            (Origin::Stored(stored), Some(cursor), Some(stripe)) => {
                if let Some(stride) = self.stride.filter(|stride| start / stride * stride > cursor.row) {
                    cursor.column.seek(reading, stripe, (start / stride) as usize)?;
                    cursor.row = start / stride * stride;
                }
                cursor.column.skip(reading, start - cursor.row)?;
                cursor.row = partial.rows.end;
                let array = cursor.column.read(reading, &wanted)?;
                if cursor.dictionary.is_some() { array } else { stored.conversion.apply(&array)? }
            }
            (Origin::Counted(first), ..) => {
                let first = first.wrapping_add((self.first_row + start) as i64);
                Arc::new(Int64Array::from(wanted.map(|at| first.wrapping_add(at as i64))))
            }
            (Origin::Constant(value), ..) if *data_type == DataType::Int32 => {
                Arc::new(Int32Array::from_value(*value as i32, wanted.rows()))
            }
            (Origin::Constant(value), ..) => Arc::new(Int64Array::from_value(*value, wanted.rows())),
            (Origin::StripeOffset, ..) => Arc::new(Int64Array::from_value(self.offset as i64, wanted.rows())),
            _ => new_null_array(data_type, wanted.rows()),
        };
        Ok(Arc::clone(partial.arrays[column].insert(array)))
    }
}

/// The verdict on each key. The last one is for NULL.
fn look_up(keys: &ArrayRef, verdicts: &[bool]) -> BooleanBuffer {
    let keys = keys.as_primitive::<UInt32Type>();
    let values: &[u32] = keys.values();
    let passed = BooleanBuffer::collect_bool(values.len(), |row| verdicts[values[row] as usize]);
    match keys.nulls() {
        Some(nulls) if verdicts.last() == Some(&true) => &passed | &!nulls.inner(),
        Some(nulls) => &passed & nulls.inner(),
        None => passed,
    }
}
