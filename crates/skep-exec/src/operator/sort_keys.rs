//! The order of rows, found by sorting one number for each.
//!
//! That number holds the leading whole-number keys in as few bits as their ranges need, then the start of the other
//! keys in Arrow's row format, and last the row's position. Only rows that tie on it are compared in full.

use std::ops::{BitOr, Shl};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, PrimitiveArray};
use datafusion::arrow::compute::{SortColumn, SortOptions, cast, max, min};
use datafusion::arrow::datatypes::{ArrowNumericType, DataType, Decimal128Type, Int64Type};
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::error::Result;

/// The positions of the rows in the order of the keys. Equal rows keep their order.
pub(super) fn sorted_positions(keys: &[SortColumn]) -> Result<Vec<u32>> {
    let rows = keys.first().map_or(0, |key| key.values.len());
    let position_bits = usize::BITS - rows.leading_zeros();
    let (mut whole, mut free_bits, mut rest) = (Vec::new(), u128::BITS - position_bits, keys);
    while let [key, later @ ..] = rest
        && let Some(key) = WholeKey::of(key)?.filter(|key| key.bits <= free_bits)
    {
        (free_bits, rest) = (free_bits - key.bits, later);
        whole.push(key);
    }
    let position = |number: u128| (number & ((1 << position_bits) - 1)) as u32;
    if rest.is_empty() && free_bits >= u64::BITS {
        let narrow = numbered_and_sorted(numbers(whole, rows, |code| code as u64), position_bits);
        return Ok(narrow.into_iter().map(|number| position(number.into())).collect());
    }
    let mut wide = numbers(whole, rows, |code| code);
    let rest = (!rest.is_empty()).then(|| in_row_format(rest)).transpose()?;
    if let Some(rest) = &rest {
        push_starts(&mut wide, rest, free_bits);
    }
    let mut wide = numbered_and_sorted(wide, position_bits);
    if let Some(rest) = &rest {
        for tie in wide.chunk_by_mut(|a, b| (a ^ b) >> position_bits == 0).filter(|tie| tie.len() > 1) {
            tie.sort_by_key(|number| rest.row(position(*number) as usize));
        }
    }
    Ok(wide.into_iter().map(position).collect())
}

/// `u64` or `u128`.
trait Number: Copy + Ord + From<u32> + Shl<u32, Output = Self> + BitOr<Output = Self> {}

impl Number for u64 {}
impl Number for u128 {}

fn numbers<N: Number>(keys: Vec<WholeKey>, rows: usize, narrow: impl Fn(u128) -> N + Copy) -> Vec<N> {
    let mut numbers = vec![N::from(0); rows];
    for key in keys {
        match key.values.as_primitive_opt::<Decimal128Type>() {
            Some(decimals) => key.push(decimals, &mut numbers, narrow),
            None => key.push(key.values.as_primitive::<Int64Type>(), &mut numbers, narrow),
        }
    }
    numbers
}

fn numbered_and_sorted<N: Number>(mut numbers: Vec<N>, position_bits: u32) -> Vec<N> {
    numbers.iter_mut().zip(0..).for_each(|(number, position)| *number = *number << position_bits | N::from(position));
    numbers.sort_unstable();
    numbers
}

fn in_row_format(keys: &[SortColumn]) -> Result<Rows> {
    let field =
        |key: &SortColumn| SortField::new_with_options(key.values.data_type().clone(), key.options.unwrap_or_default());
    let columns = Vec::from_iter(keys.iter().map(|key| key.values.clone()));
    Ok(RowConverter::new(keys.iter().map(field).collect())?.convert_columns(&columns)?)
}

/// A key of whole numbers. Each has a code of so many bits: its distance from the one that sorts first, plus one.
struct WholeKey {
    values: ArrayRef,
    origin: i128,
    null: u128,
    bits: u32,
}

impl WholeKey {
    fn of(key: &SortColumn) -> Result<Option<Self>> {
        let options = key.options.unwrap_or_default();
        Ok(match key.values.data_type() {
            DataType::Decimal128(..) => Self::new::<Decimal128Type>(key.values.clone(), options),
            whole if whole.is_signed_integer() || matches!(whole, DataType::Date32 | DataType::Boolean) => {
                Self::new::<Int64Type>(cast(&key.values, &DataType::Int64)?, options)
            }
            _ => None,
        })
    }

    fn new<T: ArrowNumericType<Native: Into<i128>>>(values: ArrayRef, options: SortOptions) -> Option<Self> {
        let key = values.as_primitive::<T>();
        let [least, greatest] = [min(key), max(key)].map(|end| end.map_or(0, Into::into));
        let last = greatest.abs_diff(least).saturating_add(2);
        let (null, origin) =
            (if options.nulls_first { 0 } else { last }, if options.descending { greatest } else { least });
        Some(Self { values, origin, null, bits: u128::BITS - last.leading_zeros() }).filter(|key| key.bits < u128::BITS)
    }

    fn push<T, N>(&self, key: &PrimitiveArray<T>, numbers: &mut [N], narrow: impl Fn(u128) -> N)
    where
        T: ArrowNumericType<Native: Into<i128>>,
        N: Number,
    {
        let code = |value: T::Native| self.origin.abs_diff(value.into()) + 1;
        let push = |(number, code): (&mut N, u128)| *number = *number << self.bits | narrow(code);
        match key.nulls() {
            None => numbers.iter_mut().zip(key.values().iter().copied().map(code)).for_each(push),
            Some(_) => numbers.iter_mut().zip(key.iter().map(|value| value.map_or(self.null, code))).for_each(push),
        }
    }
}

fn push_starts(numbers: &mut [u128], rows: &Rows, free_bits: u32) {
    let bits = free_bits.min(u128::BITS - 1);
    for (number, row) in numbers.iter_mut().zip(rows) {
        let start = row.data().first_chunk().copied();
        let start = start.unwrap_or_else(|| std::array::from_fn(|at| row.data().get(at).copied().unwrap_or(0)));
        *number = *number << bits | u128::from_be_bytes(start).unbounded_shr(u128::BITS - bits);
    }
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::LexicographicalComparator;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn key() -> impl Strategy<Value = SortColumn> {
        use DataType::{Boolean, Decimal128, Float64, Int32, Int64, Utf8View};
        let types = prop::sample::select(vec![Int32, Int64, Decimal128(38, 15), Float64, Utf8View, Boolean]);
        let number = prop_oneof![20 => -2..3_i64, 1 => any::<i64>(), 3 => i64::MAX - 2..=i64::MAX];
        (vec(prop::option::weighted(0.8, number), 40), types, any::<[bool; 2]>()).prop_map(
            |(values, data_type, order)| {
                let values = cast(&Int64Array::from(values), &data_type).unwrap();
                SortColumn { values, options: Some(SortOptions::new(order[0], order[1])) }
            },
        )
    }

    proptest! {
        #[test]
        fn the_order_is_that_of_a_stable_sort_by_arrows_comparison(keys in vec(key(), 1..5)) {
            let comparator = LexicographicalComparator::try_new(&keys).unwrap();
            let mut expected = Vec::from_iter(0..40_u32);
            expected.sort_by(|a, b| comparator.compare(*a as usize, *b as usize));
            prop_assert_eq!(sorted_positions(&keys).unwrap(), expected);
        }
    }
}
