//! The kernel of a `CASE` that only picks among columns and constants.
//!
//! Its arguments are pairs of a test and a value, and a last value.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, PrimitiveArray};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{interleave, nullif};
use datafusion::arrow::datatypes::{ArrowPrimitiveType, DataType, Decimal128Type, Float64Type, Int32Type, Int64Type};

use crate::kit::*;

/// The value after each row's first true test.
pub(super) fn choose(batch: &Batch) -> Result<ArrayRef> {
    if batch.len() == 3 && batch.is_constant(2) && batch.stored(2).is_null(0) {
        return Ok(nullif(&batch.array(1)?, &BooleanArray::new(!&holds(batch, 0)?, None))?);
    }
    match batch.result_type() {
        DataType::Int32 => among_numbers::<Int32Type>(batch),
        DataType::Int64 => among_numbers::<Int64Type>(batch),
        DataType::Float64 => among_numbers::<Float64Type>(batch),
        DataType::Decimal128(..) => among_numbers::<Decimal128Type>(batch),
        _ => among_any(batch),
    }
}

fn holds(batch: &Batch, branch: usize) -> Result<BooleanBuffer> {
    let tests = batch.array(2 * branch)?;
    let holds = tests.as_boolean().values();
    Ok(tests.nulls().map_or_else(|| holds.clone(), |known| holds & known.inner()))
}

fn among_any(batch: &Batch) -> Result<ArrayRef> {
    let branches = batch.len() / 2;
    let value_at = |branch: usize| (2 * branch + 1).min(batch.len() - 1);
    let pick = |branch, row| (branch, batch.position(value_at(branch), row));
    let mut picks: Vec<_> = (0..batch.rows()).map(|row| pick(branches, row)).collect();
    for branch in (0..branches).rev() {
        holds(batch, branch)?.set_indices().for_each(|row| picks[row] = pick(branch, row));
    }
    let values: Vec<&dyn Array> = (0..=branches).map(|branch| batch.stored(value_at(branch)).as_ref()).collect();
    Ok(interleave(&values, &picks)?)
}

/// Starts from the last value, and lets each earlier branch write over it.
fn among_numbers<T: ArrowPrimitiveType>(batch: &Batch) -> Result<ArrayRef> {
    let (rows, last) = (batch.rows(), batch.len() - 1);
    let numbers = |index| &batch.stored(index).as_primitive::<T>().values()[..];
    let validity = |index| match batch.stored(index).nulls() {
        Some(nulls) if !batch.is_constant(index) => nulls.inner().clone(),
        Some(nulls) if nulls.is_null(0) => BooleanBuffer::new_unset(rows),
        _ => BooleanBuffer::new_set(rows),
    };
    let mut values = if batch.is_constant(last) { vec![numbers(last)[0]; rows] } else { numbers(last).to_vec() };
    let mut valid = validity(last);
    for branch in (0..last / 2).rev() {
        let (holds, index) = (holds(batch, branch)?, 2 * branch + 1);
        let (own, step) = (numbers(index), usize::from(!batch.is_constant(index)));
        holds.set_indices().for_each(|row| values[row] = own[row * step]);
        valid = &(&holds & &validity(index)) | &(&!&holds & &valid);
    }
    let nulls = (valid.count_set_bits() < rows).then(|| valid.into());
    Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(batch.result_type().clone())))
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::cast;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    proptest! {
        #[test]
        fn the_shortcuts_pick_what_interleaving_picks(
            columns in vec((vec(prop::option::of(0..3_i64), 71), any::<bool>()), 7),
            branches in 1..4_usize,
            kind in select(vec![DataType::Int32, DataType::Float64, DataType::Decimal128(9, 2), DataType::Utf8View]),
        ) {
            let argument = |(at, (values, is_constant)): (usize, (Vec<Option<i64>>, bool))| {
                let kind = if at % 2 == 0 && at < 2 * branches { &DataType::Boolean } else { &kind };
                (cast(&Int64Array::from(values), kind).unwrap().slice(1, if is_constant { 1 } else { 70 }), is_constant)
            };
            let arguments = Vec::from_iter(columns.into_iter().take(2 * branches + 1).enumerate().map(argument));
            let batch = Batch::new(arguments, 70, kind.clone());
            prop_assert_eq!(&choose(&batch).unwrap(), &among_any(&batch).unwrap());
        }
    }
}
