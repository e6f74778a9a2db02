//! Running a scan's filters on columns that are decoded one at a time, each only for the rows that are left.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch, UInt32Array, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use arrow::datatypes::UInt32Type;
use skep_types::Column;

use crate::lookup::look_up;
use crate::steps::{Projection, Steps};
use crate::{Result, RowFilter, ScanRequest};

/// A filter runs on the rows themselves where a dictionary has more values than this for each row of a batch.
const MOST_ANSWERS_A_ROW: usize = 8;

/// Makes the batches of one request.
pub(crate) struct Sifter {
    pub(crate) steps: Steps,
    /// One for each filter.
    answers: Vec<Option<Answers>>,
}

/// The last dictionary, and a filter's answer for each of its values and for NULL, unless it failed on one.
type Answers = (ArrayRef, Option<Vec<bool>>);

impl Sifter {
    pub(crate) fn new(request: &ScanRequest, columns: &[Column]) -> Result<Self> {
        Ok(Self { steps: Steps::of_stored_rows(request, columns)?, answers: vec![None; request.filters.len()] })
    }

    /// Those of some rows that pass. `read` decodes a wanted column, for all the rows or for those at some positions.
    pub(crate) fn batch(
        &mut self,
        rows: usize,
        mut read: impl FnMut(usize, Option<&UInt32Array>) -> Result<Decoded>,
    ) -> Result<RecordBatch> {
        let steps = &self.steps;
        let mut decoded: Vec<Option<Decoded>> = steps.columns.iter().map(|_| None).collect();
        let mut picks: Option<UInt32Array> = None;
        let mut decode = |columns: &[usize], decoded: &mut [Option<Decoded>], picks: Option<&UInt32Array>| {
            for &column in columns {
                if decoded[column].is_none() {
                    decoded[column] = Some(read(column, picks)?);
                }
            }
            Ok::<_, crate::Error>(picks.map_or(rows, Array::len))
        };
        for (position, ((filter, input), answers)) in steps.filters.iter().zip(&mut self.answers).enumerate() {
            let mut sieve = Sieve { filter, input, answers };
            let count = decode(&input.columns, &mut decoded, picks.as_ref())?;
            let Some(passing) = sieve.passing(&mut decoded, count)?.map(UInt32Array::from) else { continue };
            if passing.is_empty() {
                return Ok(steps.output.empty_batch());
            }
            for (column, values) in decoded.iter_mut().enumerate() {
                if let Some(values) = values.as_mut().filter(|_| steps.is_needed_after(position, column)) {
                    values.keep(&passing)?;
                }
            }
            picks =
                Some(picks.map_or_else(|| passing.clone(), |picks| gather(picks.values(), passing.values()).into()));
        }
        let count = decode(&steps.output.columns, &mut decoded, picks.as_ref())?;
        steps.output.batch(arrays(&steps.output, &mut decoded)?, count)
    }
}

/// The arrays of some columns that have been decoded.
fn arrays(of: &Projection, decoded: &mut [Option<Decoded>]) -> Result<Vec<ArrayRef>> {
    of.columns.iter().filter_map(|&column| decoded[column].as_mut().map(Decoded::array)).collect()
}

/// A filter at work.
struct Sieve<'a> {
    filter: &'a RowFilter,
    input: &'a Projection,
    answers: &'a mut Option<Answers>,
}

impl Sieve<'_> {
    /// The positions of the rows that pass, unless all do. The filter's columns must have been decoded.
    fn passing(&mut self, decoded: &mut [Option<Decoded>], rows: usize) -> Result<Option<Vec<u32>>> {
        if let [only] = self.input.columns[..]
            && let Some(Decoded::Keyed { keys, dictionary }) = &decoded[only]
            && let Some(answers) = self.answers(dictionary, rows)
        {
            let (mut passing, mut count) = (vec![0; rows], 0);
            for (row, &key) in keys.values().iter().enumerate() {
                passing[count] = row as u32;
                count += usize::from(answers[key as usize]);
            }
            passing.truncate(count);
            return Ok((count < rows).then_some(passing));
        }
        let passes = self.evaluate(arrays(self.input, decoded)?, rows)?;
        let count = passes.true_count();
        Ok((count < rows).then(|| {
            let mut passing = Vec::with_capacity(count);
            passing.extend(passes.values().set_indices_u32());
            passing
        }))
    }

    /// A dictionary also holds the values of rows that earlier filters drop, so a failure here must not fail the scan.
    fn answers(&mut self, dictionary: &ArrayRef, rows: usize) -> Option<&[bool]> {
        if !self.answers.as_ref().is_some_and(|(known, _)| Arc::ptr_eq(known, dictionary)) {
            if dictionary.len() > MOST_ANSWERS_A_ROW * rows {
                return None;
            }
            let mut answers = Vec::with_capacity(dictionary.len() + 1);
            let answered = [Arc::clone(dictionary), new_null_array(dictionary.data_type(), 1)]
                .into_iter()
                .try_for_each(|values| {
                    let rows = values.len();
                    self.evaluate(vec![values], rows).map(|passes| answers.extend(passes.values()))
                });
            *self.answers = Some((Arc::clone(dictionary), answered.is_ok().then_some(answers)));
        }
        self.answers.as_ref()?.1.as_deref()
    }

    fn evaluate(&self, arrays: Vec<ArrayRef>, rows: usize) -> Result<BooleanArray> {
        self.filter.evaluate(&self.input.batch(arrays, rows)?)
    }
}

/// A column's values for some rows. Dictionary keys stay keys for as long as they can, since they are cheap to filter.
pub(crate) enum Decoded {
    Array(ArrayRef),
    /// A NULL row's key is the dictionary's length.
    Keyed {
        keys: UInt32Array,
        dictionary: ArrayRef,
    },
}

impl Decoded {
    pub(crate) fn array(&mut self) -> Result<ArrayRef> {
        let array = match self {
            Self::Array(array) => return Ok(Arc::clone(array)),
            // `take` would stumble over each key that is out of range.
            Self::Keyed { keys, dictionary } if keys.null_count() > 0 && !dictionary.is_empty() => {
                let last = dictionary.len() as u32 - 1;
                look_up(dictionary, &keys.unary::<_, UInt32Type>(|key| key.min(last)))?
            }
            Self::Keyed { keys, dictionary } => take(dictionary, keys, None)?,
        };
        *self = Self::Array(Arc::clone(&array));
        Ok(array)
    }

    /// Keeps the rows at these positions.
    fn keep(&mut self, rows: &UInt32Array) -> Result<()> {
        match self {
            Self::Array(array) => *array = take(array, rows, None)?,
            Self::Keyed { keys, .. } => {
                let present = keys.nulls().map(|present| {
                    BooleanBuffer::collect_bool(rows.len(), |at| present.is_valid(rows.value(at) as usize)).into()
                });
                *keys = UInt32Array::new(gather(keys.values(), rows.values()).into(), present);
            }
        }
        Ok(())
    }
}

fn gather(values: &[u32], positions: &[u32]) -> Vec<u32> {
    positions.iter().map(|&position| values[position as usize]).collect()
}
