//! `sum` and `avg`.

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type, i256};
use datafusion::common::ScalarValue;
use skep_formats::value::POWERS_OF_TEN;
use skep_types::MAX_DECIMAL_PRECISION;

use super::fold::{Fold, Groups, numbers};
use super::state::state;
use super::{Aggregate, Aggregation};
use crate::kit::*;
use crate::operator::decimal::rounded_quotient;
use crate::types::Digits;

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::aggregate(
        &["sum"],
        "sum([DISTINCT] x)",
        "The total of the values; NULL if there are none.",
        1..=1,
        sum::<false>,
    ),
    Definition::aggregate(
        &["$sum0"],
        "$sum0([DISTINCT] x)",
        "The total of the values; 0 if there are none.",
        1..=1,
        sum::<true>,
    ),
    Definition::aggregate(
        &["avg"],
        "avg([DISTINCT] x)",
        "The mean of the values; NULL if there are none.",
        1..=1,
        average,
    ),
];

/// The digits that a sum has beyond those of its values.
const SUM_DIGITS: u8 = 10;
/// The digits that a mean has after the point, beyond those of its values.
const MEAN_DIGITS: u8 = 4;

fn sum<const OR_ZERO: bool>(call: Aggregation) -> Result<Aggregate> {
    Ok(match *call.hive_type(0) {
        HiveType::Decimal { precision, scale } => {
            let total = Digits { precision: MAX_DECIMAL_PRECISION.min(precision + SUM_DIGITS), scale };
            let (fold, args) = (DecimalTotal::Sum { digits: total, or_zero: OR_ZERO }, vec![call.input(0, Decimal)?]);
            // DataFusion may compute what is named `sum` from partial sums, and so skip one that overflowed.
            let prefix = if precision + SUM_DIGITS > MAX_DECIMAL_PRECISION { "checked_" } else { "" };
            call.named_fold(format!("{prefix}{}", call.name()), fold, args, total.hive_type())
        }
        _ if call.hive_type(0).is_integer() => {
            call.fold(IntegerSum { or_zero: OR_ZERO }, vec![call.input(0, BigInt)?], HiveType::BigInt)
        }
        _ => call.fold(DoubleTotal::Sum { or_zero: OR_ZERO }, vec![call.double(0)?], HiveType::Double),
    })
}

pub(super) fn average(call: Aggregation) -> Result<Aggregate> {
    let HiveType::Decimal { precision, scale } = *call.hive_type(0) else {
        return Ok(call.fold(DoubleTotal::Mean, vec![call.double(0)?], HiveType::Double));
    };
    let extra = MEAN_DIGITS.min(MAX_DECIMAL_PRECISION - precision);
    let result = HiveType::Decimal { precision: precision + extra, scale: scale + extra };
    // Hive's optimizer rewrites a group's `avg` as a division, which has only the digits that the sum's type leaves.
    let rewritten = call.name() == "avg" && !call.over_window;
    let computed =
        if rewritten { extra.min(MAX_DECIMAL_PRECISION.saturating_sub(precision + SUM_DIGITS)) } else { extra };
    Ok(call.fold(DecimalTotal::Mean { computed, padded: extra - computed }, vec![call.input(0, Decimal)?], result))
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct IntegerSum {
    or_zero: bool,
}

state! {
    pub(super) struct IntegerState {
        sum: i64,
        count: u64,
    }
}

impl Fold for IntegerSum {
    type State = IntegerState;

    fn update(&self, groups: Groups<'_, IntegerState>, args: &[ArrayRef]) -> Result<()> {
        let values = &args[0].as_primitive::<Int64Type>().values()[..];
        groups.for_each(|state, row| self.merge(state, &IntegerState { sum: values[row], count: 1 }));
        Ok(())
    }

    #[inline]
    fn merge(&self, state: &mut IntegerState, later: &IntegerState) {
        state.sum = state.sum.wrapping_add(later.sum);
        state.count += later.count;
    }

    fn finish(&self, states: &[IntegerState], result: &DataType) -> Result<ArrayRef> {
        numbers(states, result, |state| (state.count > 0 || self.or_zero).then_some(state.sum))
    }

    fn finish_one(&self, state: &IntegerState, _: &DataType) -> Result<ScalarValue> {
        Ok((state.count > 0 || self.or_zero).then_some(state.sum).into())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum DoubleTotal {
    Sum { or_zero: bool },
    Mean,
}

state! {
    pub(super) struct DoubleState {
        sum: f64,
        count: u64,
    }
}

impl DoubleTotal {
    fn value(&self, state: &DoubleState) -> Option<f64> {
        let value = if *self == Self::Mean { state.sum / state.count as f64 } else { state.sum };
        (state.count > 0 || *self == Self::Sum { or_zero: true }).then_some(if value.is_nan() {
            f64::NAN
        } else {
            value
        })
    }
}

impl Fold for DoubleTotal {
    type State = DoubleState;

    fn update(&self, groups: Groups<'_, DoubleState>, args: &[ArrayRef]) -> Result<()> {
        let values = &args[0].as_primitive::<Float64Type>().values()[..];
        groups.for_each(|state, row| self.merge(state, &DoubleState { sum: values[row], count: 1 }));
        Ok(())
    }

    #[inline]
    fn merge(&self, state: &mut DoubleState, later: &DoubleState) {
        state.sum += later.sum;
        state.count += later.count;
    }

    fn finish(&self, states: &[DoubleState], result: &DataType) -> Result<ArrayRef> {
        numbers(states, result, |state| self.value(state))
    }

    fn finish_one(&self, state: &DoubleState, _: &DataType) -> Result<ScalarValue> {
        Ok(self.value(state).into())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum DecimalTotal {
    /// NULL if it has more digits than these.
    Sum { digits: Digits, or_zero: bool },
    /// Rounded half away from zero to `computed` more digits than the values have, then `padded` with zeros.
    Mean { computed: u8, padded: u8 },
}

state! {
    /// The exact sum is `sum + laps * 2^128`, so whether it overflows does not depend on the order of the rows.
    pub(super) struct DecimalState {
        sum: i128,
        count: u64,
        laps: i64,
    }
}

impl DecimalState {
    #[inline]
    fn add(&mut self, value: i128) {
        let (sum, wrapped) = self.sum.overflowing_add(value);
        self.sum = sum;
        if wrapped {
            std::hint::cold_path();
            self.laps += value.signum() as i64;
        }
    }
}

/// Adds a batch of small values to a few groups, or returns false and changes nothing. With few groups, each addition
/// would wait for the one before to reach memory; here neighbouring rows go to different 64-bit totals.
fn add_in_lanes(states: &mut [DecimalState], indices: &[usize], values: &[i128]) -> bool {
    const LANES: usize = 4;
    const GROUPS: usize = 16;
    /// So many values of the bits that are left cannot overflow a total.
    const ROW_BITS: u32 = 16;
    const VALUE_BITS: u32 = i64::BITS - ROW_BITS;
    if states.len() > GROUPS || !(LANES * GROUPS..1 << ROW_BITS).contains(&values.len()) {
        return false;
    }
    let (mut totals, mut bits) = ([[(0i64, 0u64); GROUPS]; LANES], 0);
    let mut add = |indices: &[usize], values: &[i128]| {
        for ((lane, group), value) in totals.iter_mut().zip(indices).zip(values) {
            let (sum, count) = &mut lane[group % GROUPS];
            (*sum, *count) = (sum.wrapping_add(*value as i64), *count + 1);
            bits |= value.wrapping_add(1 << (VALUE_BITS - 1));
        }
    };
    let ((indices, last_indices), (values, last_values)) = (indices.as_chunks::<LANES>(), values.as_chunks::<LANES>());
    indices.iter().zip(values).for_each(|(indices, values)| add(indices, values));
    add(last_indices, last_values);
    if bits >> VALUE_BITS != 0 {
        return false;
    }
    for lane in totals {
        for (state, (sum, count)) in states.iter_mut().zip(lane) {
            state.add(sum.into());
            state.count += count;
        }
    }
    true
}

impl DecimalTotal {
    fn value(&self, state: &DecimalState) -> Option<i128> {
        let fits = |precision: u8| state.sum.unsigned_abs() < POWERS_OF_TEN[usize::from(precision)].unsigned_abs();
        match *self {
            Self::Sum { or_zero: true, .. } if state.count == 0 => Some(0),
            _ if state.count == 0 || state.laps != 0 || !fits(MAX_DECIMAL_PRECISION) => None,
            Self::Sum { digits, .. } => fits(digits.precision).then_some(state.sum),
            Self::Mean { computed, padded } => {
                let (factor, count) = (POWERS_OF_TEN[usize::from(computed)], i128::from(state.count));
                let mean = match state.sum.checked_mul(factor) {
                    Some(sum) => rounded_quotient(sum, count),
                    None => rounded_quotient(i256::from(state.sum) * i256::from(factor), count.into()).to_i128()?,
                };
                mean.checked_mul(POWERS_OF_TEN[usize::from(padded)])
            }
        }
    }
}

impl Fold for DecimalTotal {
    type State = DecimalState;

    fn update(&self, mut groups: Groups<'_, DecimalState>, args: &[ArrayRef]) -> Result<()> {
        let values = &args[0].as_primitive::<Decimal128Type>().values()[..];
        if groups.dense().is_some_and(|(states, indices)| add_in_lanes(states, indices, values)) {
            return Ok(());
        }
        groups.for_each(|state, row| {
            state.add(values[row]);
            state.count += 1;
        });
        Ok(())
    }

    fn merge(&self, state: &mut DecimalState, later: &DecimalState) {
        state.add(later.sum);
        state.count += later.count;
        state.laps += later.laps;
    }

    fn finish(&self, states: &[DecimalState], result: &DataType) -> Result<ArrayRef> {
        numbers(states, result, |state| self.value(state))
    }

    fn finish_one(&self, state: &DecimalState, result: &DataType) -> Result<ScalarValue> {
        Ok(ScalarValue::new_primitive::<Decimal128Type>(self.value(state), result)?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::{DecimalState, add_in_lanes};

    proptest! {
        #[test]
        fn lanes_add_exactly_or_not_at_all(rows in vec((0..16usize, any::<i128>()), 64..200), bits in 40..70u32) {
            let narrowed = rows.iter().map(|(group, value)| (*group, value >> (128 - bits)));
            let (indices, values): (Vec<_>, Vec<_>) = narrowed.unzip();
            let mut states = vec![DecimalState::default(); 16];
            let added = add_in_lanes(&mut states, &indices, &values);
            prop_assert_eq!(added, bits <= 48);
            for (group, state) in states.iter().enumerate() {
                let own = values.iter().zip(&indices).filter(|(_, index)| added && **index == group);
                let own = own.map(|(value, _)| value);
                prop_assert_eq!((state.sum, state.count), (own.clone().sum(), own.count() as u64));
            }
        }
    }
}
