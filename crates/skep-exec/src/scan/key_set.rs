//! The values of one key on a join's gathered side, as a quick test of which rows can have a match.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{cast, max, min};
use datafusion::arrow::datatypes::{DataType, Int32Type, Int64Type};
use datafusion::common::ScalarValue;
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Expr, Volatility, create_udf, lit};

/// Whole numbers get a bit each if their range is within either of these.
const MOST_BITS: u64 = 1 << 25;
const MOST_BITS_A_KEY: u64 = 64;
const KEYS_A_BLOOM_WORD: usize = 4;

/// After a batch of which nearly all passed, this many are let through untested.
const UNTESTED_BATCHES: usize = 15;

/// The function that tests a column. Any further arguments are the least and the greatest key, for files' statistics.
pub(super) const MAY_JOIN: &str = "may_join";

/// It holds every key, and may claim to hold a few other values.
#[derive(Debug)]
pub(crate) struct KeySet {
    words: Vec<u64>,
    /// The least and greatest, if the keys are whole numbers or dates.
    bounds: Option<[i64; 2]>,
    is_bitmap: bool,
    keys: usize,
}

fn is_whole(data_type: &DataType) -> bool {
    data_type.is_signed_integer() || *data_type == DataType::Date32
}

impl KeySet {
    /// Whether keys of one type can test a column of another, from which they are at most widened.
    pub(crate) fn can_test(key: &DataType, column: &DataType) -> bool {
        match key {
            _ if key != column => {
                key.is_signed_integer()
                    && column.is_signed_integer()
                    && key.primitive_width() > column.primitive_width()
            }
            DataType::Utf8View | DataType::BinaryView | DataType::Decimal128(..) => true,
            _ => is_whole(key),
        }
    }

    pub(crate) fn new(arrays: &[ArrayRef]) -> Result<Self> {
        let keys: usize = arrays.iter().map(|array| array.len() - array.null_count()).sum();
        let arrays = arrays.iter().map(widened).collect::<Result<Vec<_>>>()?;
        let numbers = || arrays.iter().filter_map(|array| array.as_primitive_opt::<Int64Type>());
        let bounds = numbers().filter_map(min).min().zip(numbers().filter_map(max).max()).map(<[i64; 2]>::from);
        let span = bounds.map(|[least, greatest]| greatest.abs_diff(least));
        let span = span.filter(|span| *span < MOST_BITS.max(MOST_BITS_A_KEY * keys as u64));
        let words = span.map_or((keys / KEYS_A_BLOOM_WORD).next_power_of_two(), |span| span as usize / 64 + 1);
        let mut set = Self { words: vec![0; words], bounds, is_bitmap: span.is_some(), keys };
        match bounds.filter(|_| set.is_bitmap) {
            Some([least, _]) => numbers().flatten().flatten().for_each(|key| {
                let offset = key.abs_diff(least) as usize;
                set.words[offset / 64] |= 1 << (offset % 64);
            }),
            None => {
                for array in &arrays {
                    for (word, bits) in hashes(array)?.into_iter().map(|hash| bloom_bits(hash, words)) {
                        set.words[word] |= bits;
                    }
                }
            }
        }
        Ok(set)
    }

    /// A guess at the share of rows that pass, of a column with this many values.
    pub(crate) fn kept_of(&self, values: f64) -> f64 {
        (self.keys as f64 / values).min(1.0)
    }

    fn test(&self, column: &ArrayRef) -> Result<BooleanArray> {
        let passed = match (self.bounds.filter(|_| self.is_bitmap), column.data_type()) {
            (Some([least, _]), DataType::Int32) => self.in_bitmap(column.as_primitive::<Int32Type>().values(), least),
            (Some([least, _]), _) => self.in_bitmap(widened(column)?.as_primitive::<Int64Type>().values(), least),
            (None, _) => {
                let hashes = hashes(&widened(column)?)?;
                BooleanBuffer::collect_bool(hashes.len(), |row| {
                    let (word, bits) = bloom_bits(hashes[row], self.words.len());
                    self.words[word] & bits == bits
                })
            }
        };
        Ok(BooleanArray::new(passed, column.logical_nulls()))
    }

    fn in_bitmap(&self, values: &[impl Copy + Into<i64>], least: i64) -> BooleanBuffer {
        let bit = |value: i64| {
            let offset = value.wrapping_sub(least) as u64;
            self.words.get((offset / 64) as usize).map_or(0, |word| word >> (offset % 64) & 1)
        };
        let word = |chunk: &[_]| chunk.iter().rev().fold(0, |word, value| word << 1 | bit(Into::into(*value)));
        BooleanBuffer::new(values.chunks(64).map(word).collect::<Vec<u64>>().into(), 0, values.len())
    }

    /// A call of [`MAY_JOIN`] on a column.
    pub(super) fn filter(self: Arc<Self>, column: Expr, data_type: &DataType) -> Expr {
        let bound = |value: i64| ScalarValue::Int64(Some(value)).cast_to(data_type).ok().map(lit);
        let bounds = self.bounds.and_then(|[least, greatest]| Some([bound(least)?, bound(greatest)?]));
        let arguments = Vec::from_iter([column].into_iter().chain(bounds.into_iter().flatten()));
        let untested = AtomicUsize::new(0);
        let test = move |arguments: &[ColumnarValue]| {
            if untested.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok() {
                return Ok(ColumnarValue::Scalar(true.into()));
            }
            let passed = self.test(&ColumnarValue::values_to_arrays(&arguments[..1])?[0])?;
            if passed.len() >= 1024 && passed.true_count() > passed.len() / 10 * 9 {
                untested.store(UNTESTED_BATCHES, Relaxed);
            }
            Ok(ColumnarValue::Array(Arc::new(passed)))
        };
        let types = vec![data_type.clone(); arguments.len()];
        create_udf(MAY_JOIN, types, DataType::Boolean, Volatility::Stable, Arc::new(test)).call(arguments)
    }
}

fn widened(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(if is_whole(array.data_type()) { cast(array, &DataType::Int64)? } else { Arc::clone(array) })
}

fn hashes(array: &ArrayRef) -> Result<Vec<u64>> {
    let mut hashes = vec![0; array.len()];
    create_hashes([array], &RandomState::with_seed(0xB100), &mut hashes)?;
    Ok(hashes)
}

/// A word of a Bloom filter of so many words, a power of two, and three bits in it.
fn bloom_bits(hash: u64, words: usize) -> (usize, u64) {
    let mixed = hash.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (hash as usize & (words - 1), 1 << (mixed >> 58) | 1 << (mixed >> 52 & 63) | 1 << (mixed >> 46 & 63))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use datafusion::arrow::array::Int64Array;
    use proptest::prelude::*;

    use super::*;

    fn number() -> impl Strategy<Value = Option<i64>> {
        prop::option::weighted(0.9, prop_oneof![40 => -100..100_i64, 1 => any::<i64>(), 1 => Just(i64::MIN)])
    }

    proptest! {
        #[test]
        fn every_key_passes_and_a_bitmap_passes_nothing_else(
            keys in prop::collection::vec(number(), 0..40),
            values in prop::collection::vec(number(), 0..200),
            as_text: bool,
        ) {
            let data_type = if as_text { DataType::Utf8View } else { DataType::Int64 };
            let array = |values: &[Option<i64>]| cast(&Int64Array::from(values.to_vec()), &data_type).unwrap();
            let (first, second) = keys.split_at(keys.len() / 2);
            let set = KeySet::new(&[array(first), array(second)]).unwrap();
            let keys: HashSet<_> = keys.iter().flatten().collect();
            for (value, passed) in values.iter().zip(&set.test(&array(&values)).unwrap()) {
                let is_key = value.as_ref().is_some_and(|value| keys.contains(value));
                prop_assert!(is_key == (passed == Some(true)) || !(is_key || set.is_bitmap));
            }
        }
    }
}
