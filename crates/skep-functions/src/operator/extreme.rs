//! `greatest` and `least`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::compute::kernels::boolean;
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, Operator};
use datafusion::physical_expr_common::datum::apply_cmp;

use crate::cast::Converter;
use crate::comparison_type;
use crate::complex::with_nulls;
use crate::kit::*;
use crate::types::{fold_types, is_moment};

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["greatest"],
        "greatest(a, b, ...)",
        "The largest value; NULL if any is NULL.",
        2..=MANY,
        |call| extreme(call, Operator::Gt),
    ),
    Definition::scalar(&["least"], "least(a, b, ...)", "The smallest value; NULL if any is NULL.", 2..=MANY, |call| {
        extreme(call, Operator::Lt)
    }),
];

fn extreme(call: Call, beats: Operator) -> Result<TypedExpr> {
    if let Some(complex) = call.args().iter().position(|arg| !arg.hive_type.is_primitive()) {
        return Err(call.wrong_type(complex, "of a primitive type"));
    }
    let result = fold_types(call.args().iter().map(|arg| &arg.hive_type), comparison_type)?;
    if result == HiveType::Void {
        return Ok(TypedExpr::null());
    }
    let is_foreign =
        |given: &HiveType| (given.is_text() && !result.is_text()) || (is_moment(given) && result.is_numeric());
    if call.args().iter().any(|arg| is_foreign(&arg.hive_type)) {
        return extreme_of_converted(call, result, beats);
    }
    call.cast_all(&result)?.into_kernel(result, move |batch| {
        let mut best = batch.array(0)?;
        for index in 1..batch.len() {
            best = zip(&wins(batch, index, beats, &best)?, &*batch.datum(index), &best)?;
        }
        with_nulls(&best, batch.nulls().as_ref())
    })
}

/// Where an argument beats the best so far. Unlike Arrow's comparisons, this takes the two zeros as equal.
fn wins(batch: &Batch, index: usize, beats: Operator, best: &ArrayRef) -> Result<BooleanArray> {
    let rival: ColumnarValue = match batch.stored(index) {
        constant if batch.is_constant(index) => ScalarValue::try_from_array(constant, 0)?.into(),
        column => Arc::clone(column).into(),
    };
    Ok(apply_cmp(beats, &rival, &Arc::clone(best).into())?.into_array(batch.rows())?.as_boolean().clone())
}

/// Hive passes over the leading values that do not convert, and gives NULL for a later one.
fn extreme_of_converted(call: Call, result: HiveType, beats: Operator) -> Result<TypedExpr> {
    let types: Vec<_> = call.args().iter().map(|arg| arg.hive_type.clone()).collect();
    let converter = Converter::new(call.context());
    call.into_kernel(result.clone(), move |batch| {
        let convert =
            |(index, from)| Ok((converter.convert(batch.stored(index), from, &result)?, batch.is_constant(index)));
        let converted = types.iter().enumerate().map(convert).collect::<Result<Vec<_>>>()?;
        let converted = Batch::new(converted, batch.rows(), batch.result_type().clone());
        let (mut best, mut nulls) = (converted.array(0)?, batch.nulls());
        for index in 1..batch.len() {
            let (rival, is_first) = (converted.array(index)?, boolean::is_null(&best)?);
            let stays_known = boolean::or(&is_first, &boolean::is_not_null(&rival)?)?.into_parts().0;
            nulls = NullBuffer::union(nulls.as_ref(), Some(&stays_known.into()));
            best = zip(&boolean::or_kleene(&is_first, &wins(&converted, index, beats, &best)?)?, &rival, &best)?;
        }
        with_nulls(&best, nulls.as_ref())
    })
}
