//! The values of a batch on their way from pages to rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::{concat, take};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask32x16, u32x16};

use super::leaf::Leaf;
use crate::Result;
use crate::lookup::look_up;
use crate::sieve::Decoded;

/// The values that are not NULL, as they come from one page after another.
#[derive(Default)]
pub(super) struct Gathered {
    parts: Vec<ArrayRef>,
    /// The values after `parts`.
    keyed: Option<(Vec<u32>, ArrayRef)>,
}

impl Gathered {
    /// Where to append keys, each of which must be a position in the dictionary.
    pub(super) fn keys_into(&mut self, dictionary: &ArrayRef) -> &mut Vec<u32> {
        &mut self.keyed.get_or_insert_with(|| (Vec::new(), Arc::clone(dictionary))).0
    }

    pub(super) fn push(&mut self, values: ArrayRef) -> Result<()> {
        self.settle_keys()?;
        self.parts.push(values);
        Ok(())
    }

    fn settle_keys(&mut self) -> Result<()> {
        if let Some((keys, dictionary)) = self.keyed.take() {
            self.parts.push(take(&dictionary, &UInt32Array::from(keys), None)?);
        }
        Ok(())
    }

    /// Spreads the values over the rows that are `present`, of which there are as many.
    pub(super) fn finish(mut self, leaf: &Leaf, present: Option<NullBuffer>) -> Result<Decoded> {
        let present = present.filter(|present| present.null_count() > 0);
        if self.parts.is_empty()
            && let Some((keys, dictionary)) = self.keyed
        {
            let keys = match present {
                Some(present) => spread(keys, dictionary.len() as u32, present),
                None => keys.into(),
            };
            return Ok(Decoded::Keyed { keys, dictionary });
        }
        self.settle_keys()?;
        let values = match &self.parts[..] {
            [] => {
                return Ok(Decoded::Array(new_null_array(
                    leaf.conversion.result(),
                    present.map_or(0, |rows| rows.len()),
                )));
            }
            [only] => Arc::clone(only),
            parts => concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
        };
        Ok(Decoded::Array(match present {
            Some(present) => look_up(&values, &spread((0..values.len() as u32).collect(), 0, present))?,
            None => values,
        }))
    }
}

/// Gives each row that is present the next of the values, and the others `absent`.
fn spread(mut values: Vec<u32>, absent: u32, present: NullBuffer) -> UInt32Array {
    const LANES: usize = 16;
    let mut spread = vec![0; present.len().next_multiple_of(64)];
    values.extend([0; LANES]);
    dispatch!(Level::new(), simd => {
        let mut rest = &values[..];
        for (rows, word) in spread.chunks_exact_mut(64).zip(present.inner().bit_chunks().iter_padded()) {
            for (rows, shift) in rows.chunks_exact_mut(LANES).zip((0..).step_by(LANES)) {
                let bits = (word >> shift) as u16;
                let next = u32x16::from_slice(simd, &rest[..LANES]);
                next.expand_merge(mask32x16::from_bitmask(simd, bits.into()), absent).store_slice(rows);
                rest = &rest[bits.count_ones() as usize..];
            }
        }
    });
    spread.truncate(present.len());
    UInt32Array::new(spread.into(), Some(present))
}
