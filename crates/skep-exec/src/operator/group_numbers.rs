//! Numbering the groups of rows by their [packed](super::packed_keys) keys, in the order in which they first come.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use datafusion::arrow::compute::{concat, take};
use datafusion::error::Result;

use super::compacted;
use super::packed_keys::Packing;
use super::slots::Table;
use super::string_numbers::StringNumbers;

/// A table that starts afresh has room for as many groups as the last had, up to this.
const MOST_EXPECTED_GROUPS: usize = 16 << 10;

pub(super) struct GroupNumbers {
    packing: Packing,
    table: Table,
    /// One for each key that is a string, once they do not fit as they are.
    strings: Vec<StringNumbers>,
    /// The keys of the groups, in runs.
    keys: Vec<Vec<ArrayRef>>,
    key_bytes: usize,
    count: usize,
}

impl GroupNumbers {
    pub(super) fn new(packing: Packing) -> Self {
        Self { packing, table: Table::new(0, 0), strings: Vec::new(), keys: Vec::new(), key_bytes: 0, count: 0 }
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn bytes(&self) -> usize {
        self.key_bytes + self.table.bytes() + self.strings.iter().map(StringNumbers::bytes).sum::<usize>()
    }

    /// Writes each row's group. If the keys cannot be packed it gives false, and can only [finish](Self::finish).
    pub(super) fn assign(&mut self, keys: &[ArrayRef], groups: &mut Vec<usize>) -> Result<bool> {
        let mut codes = self.admit(keys);
        let is_renumbered = codes.is_none() && self.number_strings(keys);
        if is_renumbered {
            codes = self.admit(keys);
        }
        let Some(codes) = codes else { return Ok(false) };
        if is_renumbered || self.packing.bits() != self.table.key_bits() {
            self.table = Table::new(self.packing.bits(), 2 * self.count);
            for earlier in self.keys.clone() {
                let Some(earlier) = self.codes(&earlier) else { return Ok(false) };
                self.table.assign(&self.packing, &earlier, groups);
            }
        }
        let firsts = UInt32Array::from(self.table.assign(&self.packing, &codes, groups));
        if !firsts.is_empty() {
            let new = keys.iter().map(|key| Ok(compacted(take(key, &firsts, None)?))).collect::<Result<Vec<_>>>()?;
            self.key_bytes += new.iter().map(|key| key.get_array_memory_size()).sum::<usize>();
            self.count += firsts.len();
            self.keys.push(new);
        }
        Ok(true)
    }

    /// What is packed for these keys.
    fn codes(&mut self, keys: &[ArrayRef]) -> Option<Vec<ArrayRef>> {
        let mut numbers = self.strings.iter_mut();
        let code = |key: &ArrayRef| match key.as_string_view_opt().and_then(|strings| Some((strings, numbers.next()?)))
        {
            Some((strings, numbers)) => numbers.of(strings),
            None => Some(Arc::clone(key)),
        };
        keys.iter().map(code).collect()
    }

    fn admit(&mut self, keys: &[ArrayRef]) -> Option<Vec<ArrayRef>> {
        self.codes(keys).filter(|codes| self.packing.admit(codes))
    }

    /// Goes over to packing numbers in place of strings, if that is still to be tried and the keys so far fit.
    fn number_strings(&mut self, keys: &[ArrayRef]) -> bool {
        let strings = keys.iter().filter(|key| key.as_string_view_opt().is_some()).count();
        if strings == self.strings.len() {
            return false;
        }
        self.strings.resize_with(strings, StringNumbers::new);
        self.packing.start_over();
        self.keys.clone().iter().all(|earlier| self.admit(earlier).is_some())
    }

    /// Gives the keys of the groups, of which there must be some, and starts afresh.
    pub(super) fn finish(&mut self) -> Result<Vec<ArrayRef>> {
        let runs = std::mem::take(&mut self.keys);
        self.table = Table::new(self.table.key_bits(), 2 * self.count.min(MOST_EXPECTED_GROUPS));
        self.packing.forget();
        self.strings.fill_with(StringNumbers::new);
        (self.count, self.key_bytes) = (0, 0);
        let column = |key: usize| Ok(concat(&Vec::from_iter(runs.iter().map(|run| run[key].as_ref())))?);
        (0..runs[0].len()).map(column).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::cast;
    use datafusion::arrow::datatypes::DataType::{self, Date32, Decimal128, Int8, Int16, Int32, Int64, Utf8View};
    use datafusion::common::ScalarValue;
    use proptest::prelude::*;
    use rand::prelude::{Rng as _, SeedableRng, StdRng};

    use super::*;

    static TYPES: [DataType; 7] = [Int8, Int16, Int32, Int64, Date32, Decimal128(30, 2), Utf8View];

    fn values(keys: &[ArrayRef], row: usize) -> Vec<ScalarValue> {
        keys.iter().map(|key| ScalarValue::try_from_array(key, row).unwrap()).collect()
    }

    /// Values whose range grows from batch to batch, so that they are packed again.
    fn key(random: &mut StdRng, data_type: &DataType, bits: u32, rows: usize) -> ArrayRef {
        let (base, has_nulls) = (random.random_range(-3..3), random.random_bool(0.3));
        let mut value = || (random.random::<i64>() >> (64 - bits)).wrapping_add(base);
        let values = (0..rows).map(|row| Some(value()).filter(|_| !has_nulls || row % 9 > 0));
        cast(&Int64Array::from_iter(values), data_type).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(60))]

        #[test]
        fn rows_share_a_number_just_if_their_keys_are_equal(
            keys in prop::collection::vec((prop::sample::select(&TYPES[..]), 1..=64_u32), 1..4),
            seed: u64,
        ) {
            let (mut random, mut groups) = (StdRng::seed_from_u64(seed), Vec::new());
            let types = Vec::from_iter(keys.iter().map(|(data_type, _)| data_type.clone()));
            let mut numbers = GroupNumbers::new(Packing::of(&types).unwrap());
            'rounds: for _ in 0..2 {
                let mut expected = HashMap::new();
                for (divisor, rows) in [(8, 50), (2, 500), (1, 2500), (2, 300)] {
                    let keys = keys.iter().map(|(of, bits)| key(&mut random, of, bits.div_ceil(divisor), rows));
                    let keys = Vec::from_iter(keys);
                    if !numbers.assign(&keys, &mut groups).unwrap() {
                        break 'rounds;
                    }
                    for (row, group) in groups.iter().enumerate() {
                        let next = expected.len();
                        prop_assert_eq!(*group, *expected.entry(values(&keys, row)).or_insert(next));
                    }
                }
                let found = numbers.finish().unwrap();
                let found = HashMap::from_iter((0..found[0].len()).map(|group| (values(&found, group), group)));
                prop_assert_eq!(found, expected);
            }
        }
    }
}
