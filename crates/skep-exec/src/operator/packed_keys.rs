//! Numbering the groups of rows whose keys fit in 128 bits together: whole numbers, dates and short strings.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, MAX_INLINE_VIEW_LEN};
use datafusion::arrow::datatypes::{DataType, Date32Type, Int8Type, Int16Type, Int32Type, Int64Type};

const EMPTY: u32 = u32::MAX;
const LEAST_SLOTS: usize = 1024;
const MOST_KEPT_SLOTS: usize = 64 << 10;

/// How many bits each key has. The code 0 is NULL.
#[derive(Debug, Clone)]
pub(super) struct Packing(Vec<u32>);

impl Packing {
    /// The strings share the bits that the numbers leave.
    pub(super) fn of(types: &[DataType]) -> Option<Self> {
        let bits = |data_type: &DataType| match data_type {
            DataType::Utf8View => Some(None),
            whole if whole.is_signed_integer() || *whole == DataType::Date32 => {
                Some(Some(8 * whole.primitive_width()? as u32 + 1))
            }
            _ => None,
        };
        let bits = types.iter().map(bits).collect::<Option<Vec<_>>>()?;
        let free = u128::BITS.checked_sub(bits.iter().flatten().sum())?;
        let strings = bits.iter().filter(|bits| bits.is_none()).count() as u32;
        let string_bits = free.checked_div(strings).unwrap_or(u128::BITS).min(8 * MAX_INLINE_VIEW_LEN + 4);
        (string_bits >= 12).then(|| Self(bits.into_iter().map(|bits| bits.unwrap_or(string_bits)).collect()))
    }

    /// Gives false if a string is too long.
    pub(super) fn pack(&self, keys: &[ArrayRef], packed: &mut Vec<u128>) -> bool {
        packed.clear();
        packed.resize(keys[0].len(), 0);
        keys.iter().zip(&self.0).all(|(key, &bits)| {
            let whole = |value: i64| u128::from(value as u64 & u64::MAX >> (65 - bits)) << 1 | 1;
            match key.data_type() {
                DataType::Int8 => push(packed, bits, key, key.as_primitive::<Int8Type>().values(), |n| whole(n.into())),
                DataType::Int16 => {
                    push(packed, bits, key, key.as_primitive::<Int16Type>().values(), |n| whole(n.into()))
                }
                DataType::Int32 => {
                    push(packed, bits, key, key.as_primitive::<Int32Type>().values(), |n| whole(n.into()))
                }
                DataType::Date32 => {
                    push(packed, bits, key, key.as_primitive::<Date32Type>().values(), |n| whole(n.into()))
                }
                DataType::Int64 => push(packed, bits, key, key.as_primitive::<Int64Type>().values(), whole),
                _ => {
                    let mut longest = 0;
                    // A view has the length in its low bits, and above them a short string's bytes, padded with zeros.
                    push(packed, bits, key, key.as_string_view().views(), |view| {
                        longest = longest.max(view as u32);
                        view >> 32 << 4 | u128::from((view as u32).wrapping_add(1))
                    });
                    return longest <= (bits - 4) / 8;
                }
            }
            true
        })
    }
}

#[inline]
fn push<T: Copy>(packed: &mut [u128], bits: u32, key: &ArrayRef, values: &[T], mut code: impl FnMut(T) -> u128) {
    let rows = packed.iter_mut().zip(values);
    match key.nulls().filter(|nulls| nulls.null_count() > 0) {
        None => rows.for_each(|(packed, value)| *packed = *packed << bits | code(*value)),
        Some(nulls) => rows.zip(nulls).for_each(|((packed, value), is_valid)| {
            *packed = *packed << bits | if is_valid { code(*value) } else { 0 };
        }),
    }
}

/// A hash table of packed keys, each numbered in the order in which it first came.
pub(super) struct GroupNumbers {
    slots: Vec<u32>,
    keys: Vec<u128>,
}

impl GroupNumbers {
    pub(super) fn new() -> Self {
        Self { slots: vec![EMPTY; LEAST_SLOTS], keys: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + self.keys.capacity() * size_of::<u128>()
    }

    pub(super) fn clear(&mut self) {
        self.slots = vec![EMPTY; self.slots.len().min(MOST_KEPT_SLOTS)];
        self.keys.clear();
    }

    /// Writes each row's group, and gives the rows that started one.
    pub(super) fn assign(&mut self, packed: &[u128], groups: &mut Vec<usize>) -> Vec<u32> {
        let mut firsts = Vec::new();
        groups.clear();
        groups.extend(packed.iter().zip(0..).map(|(&key, row)| {
            let slot = self.slot_of(key);
            if self.slots[slot] != EMPTY {
                return self.slots[slot] as usize;
            }
            firsts.push(row);
            self.insert(slot, key)
        }));
        firsts
    }

    /// The slot that holds a key, or else the empty one for it.
    #[inline]
    fn slot_of(&self, key: u128) -> usize {
        let (low, high, mask) = (key as u64, (key >> 64) as u64, self.slots.len() - 1);
        let product =
            u128::from(low ^ high.wrapping_mul(0xC2B2_AE3D_27D4_EB4F).rotate_left(31)) * 0x9E37_79B9_7F4A_7C15;
        let mut slot =
            ((product as u64 ^ (product >> 64) as u64).wrapping_mul(0xFF51_AFD7_ED55_8CCD) >> 32) as usize & mask;
        while self.keys.get(self.slots[slot] as usize).is_some_and(|held| *held != key) {
            slot = (slot + 1) & mask;
        }
        slot
    }

    fn insert(&mut self, slot: usize, key: u128) -> usize {
        self.slots[slot] = self.keys.len() as u32;
        self.keys.push(key);
        if self.keys.len() > self.slots.len() / 4 {
            self.slots = vec![EMPTY; 4 * self.slots.len()];
            for group in 0..self.keys.len() {
                let slot = self.slot_of(self.keys[group]);
                self.slots[slot] = group as u32;
            }
        }
        self.keys.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::cast;
    use datafusion::common::ScalarValue;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn key() -> impl Strategy<Value = ArrayRef> {
        use DataType::{Date32, Int8, Int16, Int32, Int64, Utf8View};
        let types = prop::sample::select(vec![Int8, Int16, Int32, Int64, Date32, Utf8View, Utf8View]);
        let keys = (types, 2..64_u32).prop_flat_map(|(data_type, bits)| {
            let number = prop_oneof![-1..2_i64, any::<i64>().prop_map(move |number| number >> (64 - bits))];
            (vec(prop::option::weighted(0.9, number), 600), Just(data_type))
        });
        keys.prop_map(|(values, data_type)| cast(&Int64Array::from(values), &data_type).unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 100, ..Default::default() })]

        #[test]
        fn rows_share_a_number_just_if_their_keys_are_equal(keys in vec(key(), 1..4)) {
            let (mut packed, mut groups) = (Vec::new(), Vec::new());
            let packing = Packing::of(&Vec::from_iter(keys.iter().map(|key| key.data_type().clone())));
            prop_assume!(packing.is_some_and(|packing| packing.pack(&keys, &mut packed)));
            GroupNumbers::new().assign(&packed, &mut groups);
            let mut expected = HashMap::new();
            for (row, group) in groups.into_iter().enumerate() {
                let values = Vec::from_iter(keys.iter().map(|key| ScalarValue::try_from_array(key, row).unwrap()));
                let next = expected.len();
                prop_assert_eq!(group, *expected.entry(values).or_insert(next));
            }
        }
    }
}
