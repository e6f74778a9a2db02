//! The sketches of distinct values that Hive's column statistics hold.

mod flajolet_martin;
mod hyper_log_log;

use std::sync::Arc;

use datafusion::arrow::array::Int64Array;
use datafusion::logical_expr::Expr;

use self::flajolet_martin::FlajoletMartin;
use self::hyper_log_log::{HyperLogLog, murmur3_64};
use super::{Aggregate, Aggregation};
use crate::kit::*;
use crate::scalar::utf16;
use crate::{BucketingVersion, Error, bucket_hash};

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::aggregate(
        &["compute_bit_vector_hll"],
        "compute_bit_vector_hll(x)",
        "A HyperLogLog sketch of the different values, in the bytes of Hive's statistics.",
        1..=1,
        hyper_log_log,
    ),
    Definition::aggregate(
        &["compute_bit_vector_fm"],
        "compute_bit_vector_fm(x, n)",
        "A Flajolet-Martin sketch of the different values with n vectors, in the bytes of Hive's statistics.",
        2..=2,
        flajolet_martin,
    ),
    Definition::scalar(
        &["ndv_compute_bit_vector"],
        "ndv_compute_bit_vector(sketch)",
        "The number of different values that a sketch from compute_bit_vector_hll or _fm estimates.",
        1..=1,
        |call| call.kernel(HiveType::BigInt, vec![call.input(0, Bytes)?], |batch| batch.try_map(Bytes, estimate)),
    ),
];

fn estimate(sketch: &[u8]) -> Result<Option<i64>> {
    let estimate = match sketch {
        [] => return Ok(None),
        [b'F', b'M', rest @ ..] => flajolet_martin::estimate(rest),
        [b'H', b'L', b'L', rest @ ..] => hyper_log_log::stored_estimate(rest),
        _ => None,
    };
    estimate.map(Some).ok_or_else(|| Error::arguments("ndv_compute_bit_vector", "the bytes are not a sketch"))
}

fn hyper_log_log(call: Aggregation) -> Result<Aggregate> {
    let value = Call::new("sketch_hash", vec![call.arg(0).clone()], call.context());
    let of_number = |number: i64| Some(murmur3_64(&number.to_be_bytes()));
    let hash = match call.hive_type(0) {
        text if text.is_text() => value.map(Str, HiveType::BigInt, |text| Some(murmur3_64(text.as_bytes())))?,
        HiveType::Float | HiveType::Double | HiveType::Decimal { .. } => {
            value.map(Double, HiveType::BigInt, move |number| of_number(number.to_bits().cast_signed()))?
        }
        _ => {
            let number = Call::new("sketch_hash", vec![whole_number(&call)?], call.context());
            number.map(BigInt, HiveType::BigInt, of_number)?
        }
    };
    Ok(call.fold(HyperLogLog, with_presence(&call, hash)?, HiveType::Binary))
}

fn flajolet_martin(call: Aggregation) -> Result<Aggregate> {
    let vectors = call.constant_integer(1)?.filter(|vectors| (1..=1024).contains(vectors));
    let vectors = vectors.ok_or_else(|| call.invalid("there must be from 1 to 1024 vectors"))?;
    let java_hash = |value| bucket_hash(vec![value], BucketingVersion::V1, call.context());
    let number = match call.hive_type(0) {
        text if text.is_text() => {
            let value = Call::new("string_hash", vec![call.arg(0).clone()], call.context());
            value.map(Str, HiveType::Int, |text| Some(utf16::hash_code(text)))?
        }
        HiveType::Float | HiveType::Double => java_hash(TypedExpr::new(call.input(0, Double)?, HiveType::Double))?,
        HiveType::Decimal { .. } => java_hash(call.arg(0).clone())?,
        _ => whole_number(&call)?,
    };
    let (name, fold) = (format!("{}<{vectors}>", call.name()), FlajoletMartin::new(vectors as usize));
    Ok(call.named_fold(name, fold, with_presence(&call, number)?, HiveType::Binary))
}

/// An integer as it is, a date as its days and a timestamp as its seconds.
fn whole_number(call: &Aggregation) -> Result<TypedExpr> {
    let value = Call::new("sketch_number", vec![call.arg(0).clone()], call.context());
    match call.hive_type(0) {
        integer if integer.is_integer() => Ok(TypedExpr::new(call.input(0, BigInt)?, HiveType::BigInt)),
        HiveType::Date => value.map(Date, HiveType::BigInt, |days| Some(i64::from(days))),
        HiveType::Timestamp => {
            value.map(Timestamp, HiveType::BigInt, |nanos| Some(nanos.div_euclid(1_000_000_000) as i64))
        }
        _ => Err(call.wrong_type(0, "a number, text, a date or a timestamp")),
    }
}

/// A `BIGINT` that is never NULL, and whether it counts. A group of NULLs has an empty sketch, unlike one of no rows.
fn with_presence(call: &Aggregation, number: TypedExpr) -> Result<Vec<Expr>> {
    let number = crate::cast(number, &HiveType::BigInt, call.context())?;
    let filled = Call::new("or_zero", vec![number], call.context()).into_kernel(HiveType::BigInt, |batch| {
        let numbers = batch.column(0, BigInt);
        let filled = (0..batch.rows()).map(|row| numbers.get(row).unwrap_or(0));
        Ok(Arc::new(Int64Array::from_iter_values(filled)))
    })?;
    Ok(vec![filled.expr, call.arg(0).expr.clone().is_not_null()])
}
