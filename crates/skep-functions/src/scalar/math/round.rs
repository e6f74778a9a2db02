//! Rounding. Hive rounds a double's shortest decimal form, so 2.675 goes up though the double is a little less.

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::Float64Type;
use skep_formats::value::POWERS_OF_TEN;
use skep_types::MAX_DECIMAL_PRECISION;

use super::digits::{Digits, Rounding, cut_digits, divide};
use super::strict::ROUNDER;
use crate::kit::*;
use crate::scalar::arguments::{Integer, require};

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["round"], "round(x[, d])", "Rounds x to d decimals, halves away from zero.", 1..=2, |call| {
        round::<false>(call.with_default(1, TypedExpr::int(0)))
    }),
    Definition::scalar(
        &["bround"],
        "bround(x[, d])",
        "Rounds x to d decimals, halves to the even digit.",
        1..=2,
        |call| round::<true>(call.with_default(1, TypedExpr::int(0))),
    ),
    Definition::scalar(
        &["floor"],
        "floor(x)",
        "The largest whole number that is not above x.",
        1..=1,
        to_whole::<false>,
    ),
    Definition::scalar(
        &["ceil", "ceiling"],
        "ceil(x)",
        "The smallest whole number that is not below x.",
        1..=1,
        to_whole::<true>,
    ),
];

fn to_whole<const UP: bool>(call: Call) -> Result<TypedExpr> {
    let HiveType::Decimal { precision, scale } = *call.hive_type(0) else {
        return call.kernel(HiveType::BigInt, vec![call.input(0, Double)?], doubles_to_whole::<UP>);
    };
    let result = HiveType::Decimal { precision: (precision - scale + 1).min(MAX_DECIMAL_PRECISION), scale: 0 };
    call.map(Decimal, result, move |x| {
        let rounding = if (x > 0) == UP { Rounding::AwayFromZero } else { Rounding::TowardZero };
        Some(cut_digits(x.unsigned_abs(), scale.into(), rounding) as i128 * x.signum())
    })
}

fn doubles_to_whole<const UP: bool>(batch: &Batch) -> Result<ArrayRef> {
    let values = batch.stored(0).as_primitive::<Float64Type>().values();
    let step = |x: f64, near: f64| if UP { i64::from(x > near) } else { -i64::from(x < near) };
    // Unlike a conversion, an addition works on several numbers at once.
    let wholes = if values.iter().fold(true, |all, x| all & (x.abs() < 1e15)) {
        let nearest = |x: f64| (x + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed();
        values.iter().map(|&x| nearest(x) + step(x, x + ROUNDER - ROUNDER)).collect()
    } else {
        values.iter().map(|&x| (x as i64).saturating_add(step(x, x as i64 as f64))).collect()
    };
    i64::array(wholes, batch.nulls(), batch.result_type())
}

fn round<const TO_EVEN: bool>(call: Call) -> Result<TypedExpr> {
    let rounding = if TO_EVEN { Rounding::HalfEven } else { Rounding::HalfUp };
    match call.hive_type(0) {
        HiveType::Decimal { .. } => round_decimal(&call, rounding),
        given if given.is_integer() || *given == HiveType::Void => round_integer(&call, rounding),
        HiveType::Float => {
            call.map((Double, Integer), HiveType::Float, |(x, d)| Some(round_double::<TO_EVEN>(x, d) as f32))
        }
        _ if call.arg(1).constant_integer() == Some(0) => {
            call.map(Double, HiveType::Double, |x| Some(round_whole::<TO_EVEN>(x)))
        }
        _ => call.map((Double, Integer), HiveType::Double, |(x, d)| Some(round_double::<TO_EVEN>(x, d))),
    }
}

/// `trunc` of a number, with its scale as the second argument.
pub(in crate::scalar) fn truncate_number(call: &Call) -> Result<TypedExpr> {
    match call.hive_type(0) {
        HiveType::Decimal { .. } => round_decimal(call, Rounding::TowardZero),
        HiveType::Float => call.map((Double, Integer), HiveType::Float, |(x, d)| {
            Some(round_digits(x, Digits::shortest, d, Rounding::TowardZero) as f32)
        }),
        // Here alone Hive takes the double's exact value, so that 0.29 is cut to 0.28.
        HiveType::Double => call.map((Double, Integer), HiveType::Double, |(x, d)| {
            Some(round_digits(x, Digits::precise, d, Rounding::TowardZero))
        }),
        _ => round_integer(call, Rounding::TowardZero),
    }
}

fn round_integer(call: &Call, rounding: Rounding) -> Result<TypedExpr> {
    let (inputs, result) = ((Integer, Integer), call.hive_type(0).clone());
    let round = move |(x, scale): (i64, i64)| match scale {
        0.. => x,
        _ => round_unscaled(x.into(), 0, scale, 0, rounding).unwrap_or(0) as i64,
    };
    match result {
        HiveType::Void => Ok(TypedExpr::null()),
        HiveType::TinyInt => call.map(inputs, result, move |row| Some(round(row) as i8)),
        HiveType::SmallInt => call.map(inputs, result, move |row| Some(round(row) as i16)),
        HiveType::Int => call.map(inputs, result, move |row| Some(round(row) as i32)),
        _ => call.map(inputs, result, move |row| Some(round(row))),
    }
}

fn round_decimal(call: &Call, rounding: Rounding) -> Result<TypedExpr> {
    let HiveType::Decimal { precision, scale } = *call.hive_type(0) else {
        return Err(call.wrong_type(0, "a decimal"));
    };
    require(call, 1, "an integer", HiveType::is_integer)?;
    let cuts = rounding == Rounding::TowardZero;
    let wanted = if cuts { call.arg(1).constant_integer() } else { call.constant_integer(1)? }.unwrap_or(0);
    let new_scale = wanted.clamp(0, MAX_DECIMAL_PRECISION.into()) as u8;
    let carry = u8::from(!cuts && wanted < scale.into());
    let fits_64_bits = precision <= 18;
    let precision = (precision - scale + carry + new_scale).clamp(1, MAX_DECIMAL_PRECISION);
    if fits_64_bits && rounding == Rounding::HalfUp && (0..scale.into()).contains(&wanted) && !call.arg(1).is_null() {
        let power = u32::from(scale - new_scale);
        let half = 10_u64.pow(power) / 2;
        return call.map(Decimal, HiveType::Decimal { precision, scale: new_scale }, move |x| {
            Some(i128::from(divide((x as i64).unsigned_abs() + half, power).cast_signed() * (x as i64).signum()))
        });
    }
    let limit = POWERS_OF_TEN[usize::from(precision)];
    call.map((Decimal, Integer), HiveType::Decimal { precision, scale: new_scale }, move |(x, wanted)| {
        round_unscaled(x, scale, wanted.min(new_scale.into()), new_scale, rounding)
            .filter(|rounded| rounded.abs() < limit)
    })
}

/// Rounds digits of one scale to `wanted` decimals, and gives them in `new_scale`, which is no smaller than that.
#[inline]
fn round_unscaled(value: i128, scale: u8, wanted: i64, new_scale: u8, rounding: Rounding) -> Option<i128> {
    let kept_scale = wanted.clamp(-100, scale.into());
    let kept = cut_digits(value.unsigned_abs(), (i64::from(scale) - kept_scale) as u32, rounding) as i128;
    let size = match i64::from(new_scale) - kept_scale {
        zeros if zeros == 0 || kept == 0 => kept,
        zeros => kept.checked_mul(*POWERS_OF_TEN.get(zeros as usize)?)?,
    };
    Some(if value < 0 { -size } else { size })
}

#[inline]
pub(in crate::scalar) fn round_double<const TO_EVEN: bool>(x: f64, scale: i64) -> f64 {
    const UNITS: [f64; 16] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let size = x.abs();
    match UNITS.get(scale as usize) {
        // A half of at most 15 digits is the shortest form of the double nearest to it, so comparing doubles will do.
        Some(&unit) if size * unit < 1e14 => {
            let below = (size * unit) as i64;
            let half = (below as f64 + 0.5) / unit;
            let goes_up = (size > half) | ((size == half) & (!TO_EVEN | (below & 1 == 1)));
            // Adding zero turns -0.0 into 0.0, since a `BigDecimal` zero has no sign.
            ((below + i64::from(goes_up)) as f64 / unit).copysign(x) + 0.0
        }
        _ => round_digits(x, Digits::shortest, scale, if TO_EVEN { Rounding::HalfEven } else { Rounding::HalfUp }),
    }
}

#[inline]
fn round_whole<const TO_EVEN: bool>(x: f64) -> f64 {
    // Doubles of this size have no fraction, so adding it rounds half to even.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    let size = x.abs();
    let even = if size < WHOLE { size + WHOLE - WHOLE } else { size };
    (even + if !TO_EVEN && size - even == 0.5 { 1.0 } else { 0.0 }).copysign(x) + 0.0
}

fn round_digits(x: f64, digits: fn(f64) -> Digits, scale: i64, rounding: Rounding) -> f64 {
    if x.is_finite() {
        digits(x).round(scale.clamp(-400, 400) as i32, rounding).to_double().copysign(x) + 0.0
    } else {
        x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_way_rounds_as_the_digits_do() {
        let halves = (0..3000).map(|step| f64::from(step * 37 - 50_000) / 1000.0 + 0.005);
        for x in halves.flat_map(|x| [x, x.next_up(), x.next_down(), x * 1e9]) {
            for x in [x, x - 0.005, 0.5_f64.next_down()] {
                assert_eq!(
                    [round_whole::<false>(x), round_whole::<true>(x)],
                    [round_double::<false>(x, 0), round_double::<true>(x, 0)]
                );
            }
            for scale in [0, 2, 3] {
                assert_eq!(round_double::<false>(x, scale), round_digits(x, Digits::shortest, scale, Rounding::HalfUp));
                assert_eq!(
                    round_double::<true>(x, scale),
                    round_digits(x, Digits::shortest, scale, Rounding::HalfEven)
                );
            }
        }
    }
}
