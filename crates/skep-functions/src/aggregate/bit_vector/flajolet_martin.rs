//! Flajolet and Martin's sketch: for each of several hashes, which counts of trailing zeros it has given.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BinaryViewArray};
use datafusion::arrow::datatypes::{DataType, Int64Type};

use crate::Result;
use crate::aggregate::fold::{Fold, Groups};
use crate::java_random::JavaRandom;

/// The factor and the offset of each linear hash.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct FlajoletMartin(Vec<(i64, i64)>);

impl FlajoletMartin {
    pub(super) fn new(vectors: usize) -> Self {
        let odd_numbers = |seed| {
            let mut random = JavaRandom::new(seed);
            let odd = std::iter::repeat_with(move || random.next_int()).filter(|number| number % 2 != 0);
            odd.map(|number| i64::from(if number < 0 { number + (1 << 30) } else { number }))
        };
        // These seeds are part of the format.
        Self(odd_numbers(99_397).zip(odd_numbers(9_876_413)).take(vectors).collect())
    }
}

impl Fold for FlajoletMartin {
    /// Empty before the first row.
    type State = Vec<u32>;

    fn update(&self, groups: Groups<'_, Vec<u32>>, args: &[ArrayRef]) -> Result<()> {
        let (numbers, present) = (args[0].as_primitive::<Int64Type>(), args[1].as_boolean());
        groups.for_each(|vectors, row| {
            vectors.resize(self.0.len(), 0);
            for (vector, (factor, offset)) in vectors.iter_mut().zip(&self.0).filter(|_| present.value(row)) {
                let hash = factor.wrapping_mul(numbers.value(row)).wrapping_add(*offset).rem_euclid(i32::MAX.into());
                *vector |= 1 << hash.trailing_zeros().min(31);
            }
        });
        Ok(())
    }

    fn merge(&self, vectors: &mut Vec<u32>, later: &Vec<u32>) {
        vectors.resize(vectors.len().max(later.len()), 0);
        vectors.iter_mut().zip(later).for_each(|(vector, other)| *vector |= other);
    }

    fn finish(&self, states: &[Vec<u32>], _: &DataType) -> Result<ArrayRef> {
        let encode = |vectors: &Vec<u32>| {
            let header =
                [*b"FM", (vectors.len() as u16).to_le_bytes()].concat().into_iter().filter(|_| !vectors.is_empty());
            header.chain(vectors.iter().flat_map(|vector| vector.to_le_bytes())).collect::<Vec<_>>()
        };
        Ok(Arc::new(BinaryViewArray::from_iter_values(states.iter().map(encode))))
    }
}

/// The estimate from the bytes that follow the signature.
pub(super) fn estimate(bytes: &[u8]) -> Option<i64> {
    const CORRECTION: f64 = 0.77351;
    let (count, rest) = bytes.split_first_chunk()?;
    let vectors = rest.as_chunks().0.get(..usize::from(u16::from_le_bytes(*count)))?;
    let first_gaps: u32 = vectors.iter().map(|&vector| u32::from_le_bytes(vector).trailing_ones()).sum();
    Some((f64::from(first_gaps) / vectors.len() as f64 - CORRECTION.log2()).exp2() as i64)
}
