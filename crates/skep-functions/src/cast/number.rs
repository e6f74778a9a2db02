//! Conversions among numbers and truth values.

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use skep_formats::value::{
    POWERS_OF_TEN, parse_decimal, parse_double, parse_float, rescale_decimal, write_decimal, write_double, write_float,
};

use super::unsupported;
use crate::kit::*;
use crate::types::Digits;

pub(super) fn convert(values: &Batch, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
    let widened = |wide: DataType| -> Result<Batch> {
        Ok(Batch::new([(cast(values.stored(0), &wide)?, false)], values.rows(), values.result_type().clone()))
    };
    match (from, to) {
        (HiveType::Decimal { precision, scale }, _) => {
            from_decimal(values, Digits { precision: *precision, scale: *scale }, to)
        }
        (HiveType::Float, &HiveType::Decimal { precision, scale }) => {
            let mut text = Vec::new();
            values.map(Float, |value| {
                parse_decimal(written(&mut text, |text| write_float(text, value)), precision, scale)
            })
        }
        (HiveType::Float | HiveType::Double, _) => from_double(&widened(DataType::Float64)?, to),
        _ => from_integer(&widened(DataType::Int64)?, to),
    }
}

/// A narrower integer keeps the low bits, as in Java.
fn from_integer(values: &Batch, to: &HiveType) -> Result<ArrayRef> {
    match *to {
        HiveType::Boolean => values.map(BigInt, |value| Some(value != 0)),
        HiveType::TinyInt => values.map(BigInt, |value| Some(value as i8)),
        HiveType::SmallInt => values.map(BigInt, |value| Some(value as i16)),
        HiveType::Int => values.map(BigInt, |value| Some(value as i32)),
        HiveType::BigInt => values.array(0),
        HiveType::Float => values.map(BigInt, |value| Some(value as f32)),
        HiveType::Double => values.map(BigInt, |value| Some(value as f64)),
        HiveType::Decimal { precision, scale } => {
            let (limit, factor) = (power(precision - scale), power(scale));
            values.map(BigInt, |value| {
                Some(i128::from(value)).filter(|value| value.abs() < limit).map(|value| value * factor)
            })
        }
        _ => Err(unsupported(&HiveType::BigInt, to)),
    }
}

/// Java saturates to an `int` or a `long`, and reaches the smaller integers through an `int`.
fn from_double(values: &Batch, to: &HiveType) -> Result<ArrayRef> {
    match *to {
        HiveType::Boolean => values.map(Double, |value| Some(value != 0.0)),
        HiveType::TinyInt => values.map(Double, |value| Some(value as i32 as i8)),
        HiveType::SmallInt => values.map(Double, |value| Some(value as i32 as i16)),
        HiveType::Int => values.map(Double, |value| Some(value as i32)),
        HiveType::BigInt => values.map(Double, |value| Some(value as i64)),
        HiveType::Float => values.map(Double, |value| Some(value as f32)),
        HiveType::Double => values.array(0),
        HiveType::Decimal { precision, scale } => {
            let mut text = Vec::new();
            values.map(Double, |value| double_to_decimal(value, Digits { precision, scale }, &mut text))
        }
        _ => Err(unsupported(&HiveType::Double, to)),
    }
}

/// Hive rounds the digits that the double prints as. Arithmetic gives the same answer away from a tie.
fn double_to_decimal(value: f64, to: Digits, text: &mut Vec<u8>) -> Option<i128> {
    let scaled = value * DOUBLE_POWERS[usize::from(to.scale)];
    // An exponent of three digits is too long for Hive to read.
    if scaled.abs() < 1e12 && (value.abs() > 1e-90 || value == 0.0) {
        let nearest = (scaled + 0.5f64.copysign(scaled)) as i64;
        if (scaled - nearest as f64).abs() < 0.49 {
            return Some(i128::from(nearest)).filter(|nearest| nearest.abs() < power(to.precision));
        }
    }
    parse_decimal(written(text, |text| write_double(text, value)), to.precision, to.scale)
}

/// An integer type takes the digits before the point, if they fit.
fn from_decimal(values: &Batch, from: Digits, to: &HiveType) -> Result<ArrayRef> {
    let (unit, mut text) = (power(from.scale), Vec::new());
    match *to {
        HiveType::Boolean => values.map(Decimal, |value| Some(value != 0)),
        HiveType::TinyInt => values.map(Decimal, |value| i8::try_from(value / unit).ok()),
        HiveType::SmallInt => values.map(Decimal, |value| i16::try_from(value / unit).ok()),
        HiveType::Int => values.map(Decimal, |value| i32::try_from(value / unit).ok()),
        HiveType::BigInt => values.map(Decimal, |value| i64::try_from(value / unit).ok()),
        HiveType::Float => {
            values.map(Decimal, |value| parse_float(written(&mut text, |text| write_decimal(text, value, from.scale))))
        }
        HiveType::Double => values.map(Decimal, |value| decimal_to_double(value, from.scale, &mut text)),
        HiveType::Decimal { precision, scale } if (Digits { precision, scale }).holds(from) => {
            let factor = power(scale - from.scale);
            values.map(Decimal, |value| Some(value.wrapping_mul(factor)))
        }
        HiveType::Decimal { precision, scale } => {
            values.map(Decimal, |value| rescale_decimal(value, from.scale, precision, scale))
        }
        _ => Err(unsupported(&from.hive_type(), to)),
    }
}

/// The nearest double. One division finds it when both of its operands are exact.
#[inline]
fn decimal_to_double(value: i128, scale: u8, text: &mut Vec<u8>) -> Option<f64> {
    if value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS && scale <= 22 {
        return Some(value as i64 as f64 / DOUBLE_POWERS[usize::from(scale)]);
    }
    parse_double(written(text, |text| write_decimal(text, value, scale)))
}

const DOUBLE_POWERS: [f64; POWERS_OF_TEN.len()] = {
    let (mut powers, mut exponent) = ([0.0; POWERS_OF_TEN.len()], 0);
    while exponent < powers.len() {
        powers[exponent] = POWERS_OF_TEN[exponent] as f64;
        exponent += 1;
    }
    powers
};

fn power(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

fn written(buffer: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) -> &[u8] {
    buffer.clear();
    write(buffer);
    buffer
}
