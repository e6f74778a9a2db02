//! The order of rows, found by sorting one number for each.
//!
//! That number holds the leading whole-number keys in as few bits as their ranges need, then the start of the other keys
//! in Arrow's row format, and last the row's position. Only rows that tie on it are compared in full.

use datafusion::arrow::array::{Array, AsArray, PrimitiveArray};
use datafusion::arrow::compute::{SortColumn, SortOptions, cast, max, min};
use datafusion::arrow::datatypes::{ArrowNumericType, DataType, Decimal128Type, Int64Type};
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::error::Result;

/// The positions of the rows in the order of the keys. Equal rows keep their order.
pub(super) fn sorted_positions(keys: &[SortColumn]) -> Result<Vec<u32>> {
    let rows = keys.first().map_or(0, |key| key.values.len());
    let position_bits = usize::BITS - rows.leading_zeros();
    let mut numbers = Numbers { values: vec![0; rows], free_bits: u128::BITS - position_bits };
    let mut rest = keys;
    while let [key, later @ ..] = rest
        && numbers.push_key(key)?
    {
        rest = later;
    }
    let rest = (!rest.is_empty()).then(|| in_row_format(rest)).transpose()?;
    if let Some(rest) = &rest {
        numbers.push_starts(rest);
    }
    let numbered = numbers.values.into_iter().zip(0..).map(|(number, position)| number << position_bits | position);
    let position = |number: u128| (number & ((1 << position_bits) - 1)) as u32;
    if rest.is_none() && numbers.free_bits >= u64::BITS {
        let mut narrow = Vec::from_iter(numbered.map(|number| number as u64));
        narrow.sort_unstable();
        return Ok(narrow.into_iter().map(|number| position(number.into())).collect());
    }
    let mut wide = Vec::from_iter(numbered);
    wide.sort_unstable();
    if let Some(rest) = &rest {
        for tie in wide.chunk_by_mut(|a, b| (a ^ b) >> position_bits == 0).filter(|tie| tie.len() > 1) {
            tie.sort_by_key(|number| rest.row(position(*number) as usize));
        }
    }
    Ok(wide.into_iter().map(position).collect())
}

fn in_row_format(keys: &[SortColumn]) -> Result<Rows> {
    let field =
        |key: &SortColumn| SortField::new_with_options(key.values.data_type().clone(), key.options.unwrap_or_default());
    let columns = Vec::from_iter(keys.iter().map(|key| key.values.clone()));
    Ok(RowConverter::new(keys.iter().map(field).collect())?.convert_columns(&columns)?)
}

struct Numbers {
    values: Vec<u128>,
    free_bits: u32,
}

impl Numbers {
    /// Appends a key's bits, if it is a whole number and they fit.
    fn push_key(&mut self, key: &SortColumn) -> Result<bool> {
        let options = key.options.unwrap_or_default();
        Ok(match key.values.data_type() {
            DataType::Decimal128(..) => self.push(key.values.as_primitive::<Decimal128Type>(), options),
            whole if whole.is_signed_integer() || matches!(whole, DataType::Date32 | DataType::Boolean) => {
                self.push(cast(&key.values, &DataType::Int64)?.as_primitive::<Int64Type>(), options)
            }
            _ => false,
        })
    }

    fn push<T: ArrowNumericType<Native: Into<i128>>>(&mut self, key: &PrimitiveArray<T>, options: SortOptions) -> bool {
        let [least, greatest] = [min(key), max(key)].map(|end| end.map_or(0, Into::into));
        // The codes 0 and `last` are for NULL.
        let last = greatest.abs_diff(least).saturating_add(2);
        let bits = u128::BITS - last.leading_zeros();
        if bits > self.free_bits || bits == u128::BITS {
            return false;
        }
        let (null, origin) =
            (if options.nulls_first { 0 } else { last }, if options.descending { greatest } else { least });
        for (number, value) in self.values.iter_mut().zip(key) {
            *number = *number << bits | value.map_or(null, |value| origin.abs_diff(value.into()) + 1);
        }
        self.free_bits -= bits;
        true
    }

    /// Fills the free bits.
    fn push_starts(&mut self, rows: &Rows) {
        let bits = std::mem::take(&mut self.free_bits).min(u128::BITS - 1);
        for (number, row) in self.values.iter_mut().zip(rows) {
            let start = row.data().first_chunk().copied();
            let start = start.unwrap_or_else(|| std::array::from_fn(|at| row.data().get(at).copied().unwrap_or(0)));
            *number = *number << bits | u128::from_be_bytes(start).unbounded_shr(u128::BITS - bits);
        }
    }
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::LexicographicalComparator;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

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
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_order_is_that_of_a_stable_sort_by_arrows_comparison(keys in vec(key(), 1..5)) {
            let comparator = LexicographicalComparator::try_new(&keys).unwrap();
            let mut expected = Vec::from_iter(0..40_u32);
            expected.sort_by(|a, b| comparator.compare(*a as usize, *b as usize));
            prop_assert_eq!(sorted_positions(&keys).unwrap(), expected);
        }
    }
}
