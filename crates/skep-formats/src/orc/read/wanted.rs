//! Which of the values being decoded go into the array.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};

/// The rows of an array, in terms of a column's next `count` values. Streams hold nothing for a NULL, at any level,
/// so this one mapping both spreads values out among NULLs and leaves out the rows that a filter dropped.
#[derive(Clone)]
pub(super) struct Wanted<'a> {
    pub(super) count: usize,
    /// The value of each row, in rising order. That of a NULL row is any below `count`. Without it each value is a row.
    pub(super) picks: Option<&'a [u32]>,
    pub(super) nulls: Option<NullBuffer>,
}

impl<'a> Wanted<'a> {
    pub(super) fn new(count: usize, picks: Option<&'a [u32]>) -> Self {
        Self { count, picks, nulls: None }
    }

    pub(super) fn rows(&self) -> usize {
        self.picks.map_or(self.count, <[u32]>::len)
    }

    /// Whether most values are left out.
    pub(super) fn is_sparse(&self) -> bool {
        self.rows() < self.count / 2
    }

    /// Calls `value` with the position of each row's value.
    #[inline(always)]
    pub(super) fn map<T>(&self, mut value: impl FnMut(usize) -> T) -> Vec<T> {
        match self.picks {
            Some(picks) => picks.iter().map(|&pick| value(pick as usize)).collect(),
            None => (0..self.count).map(value).collect(),
        }
    }

    #[inline(always)]
    pub(super) fn gather<From: Copy, T>(&self, values: &[From], mut convert: impl FnMut(From) -> T) -> Vec<T> {
        match self.picks {
            Some(picks) => picks.iter().map(|&pick| convert(values[pick as usize])).collect(),
            None => values[..self.count].iter().map(|&value| convert(value)).collect(),
        }
    }

    pub(super) fn gather_bits(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        match self.picks {
            Some(picks) => BooleanBuffer::collect_bool(picks.len(), |row| bits.value(picks[row] as usize)),
            None => bits.clone(),
        }
    }

    #[inline(always)]
    pub(super) fn array<T: ArrowPrimitiveType, From: Copy>(
        &self,
        values: &[From],
        convert: impl FnMut(From) -> T::Native,
    ) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::new(self.gather(values, convert).into(), self.nulls.clone()))
    }

    /// The same rows in terms of only the values that are `present`. The others become NULL.
    pub(super) fn among<'b>(&self, present: &BooleanBuffer, picks: &'b mut Vec<u32>) -> Wanted<'b>
    where
        'a: 'b,
    {
        let count = present.count_set_bits();
        if count == self.count {
            return self.clone();
        }
        let mut ranks = vec![0; self.count];
        present.set_indices().zip(0..).for_each(|(position, rank)| ranks[position] = rank);
        *picks = if self.picks.is_some() { self.gather(&ranks, |rank| rank) } else { ranks };
        let nulls = NullBuffer::union(self.nulls.as_ref(), Some(&self.gather_bits(present).into()));
        Wanted { count, picks: Some(picks), nulls }
    }
}
