//! Java's text for `float` and `double`.

use std::num::FpCategory;
use std::ops::Neg;
use std::str::FromStr;

use super::cursor::{Cursor, magnitude};
use super::{POWERS_OF_TEN, trim, write_integer};

/// Reads a `DOUBLE` as Java does: trimmed, decimal or hexadecimal, perhaps with a last `d` or `f`,
/// or exactly `NaN` or `Infinity`.
pub fn parse_double(text: &[u8]) -> Option<f64> {
    parse(text, |exact| exact)
}

/// Reads a `FLOAT`, by the rules of [`parse_double`].
pub fn parse_float(text: &[u8]) -> Option<f32> {
    parse(text, |exact| exact as f32)
}

fn parse<T: FromStr + Neg<Output = T>>(text: &[u8], narrow: fn(f64) -> T) -> Option<T> {
    let mut cursor = Cursor(trim(text));
    let negative = cursor.sign();
    let number = match cursor.0 {
        [number @ .., b'd' | b'D' | b'f' | b'F'] => number,
        number => number,
    };
    let value = match (cursor.0, number) {
        (b"NaN", _) => return Some(narrow(f64::NAN)),
        (b"Infinity", _) => narrow(f64::INFINITY),
        (_, [b'0', b'x' | b'X', digits @ ..]) => narrow(parse_hexadecimal(digits)?),
        (_, [b'0'..=b'9' | b'.', ..]) => str::from_utf8(number).ok()?.parse().ok()?,
        _ => return None,
    };
    Some(if negative { -value } else { value })
}

/// Reads what follows `0x` in `0x1.8p3`.
fn parse_hexadecimal(text: &[u8]) -> Option<f64> {
    let (digits, exponent) = str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // A dropped digit can only break a tie in the rounding.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // Two steps, since one power of two may be out of range when the product is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// Writes a `DOUBLE` as Java does: plain from 0.001 to below ten million, otherwise like `1.0E7`.
#[inline]
pub fn write_double(out: &mut Vec<u8>, value: f64) {
    write(out, value, value, value.classify(), f64::MANTISSA_DIGITS);
}

/// Writes a `FLOAT`, by the rules of [`write_double`].
#[inline]
pub fn write_float(out: &mut Vec<u8>, value: f32) {
    write(out, value, value.into(), value.classify(), f32::MANTISSA_DIGITS);
}

fn write(out: &mut Vec<u8>, value: impl zmij::Float, wide: f64, category: FpCategory, mantissa_bits: u32) {
    match category {
        FpCategory::Nan => return out.extend_from_slice(b"NaN"),
        FpCategory::Infinite => return out.extend_from_slice(if wide < 0.0 { b"-Infinity" } else { b"Infinity" }),
        _ => {}
    }
    let size = wide.abs();
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(value);
    if size == 0.0 || (1e-3..1e7).contains(&size) {
        return out.extend_from_slice(shortest.as_bytes());
    }
    if wide < 0.0 {
        out.push(b'-');
    }
    let shortest = shortest.trim_start_matches('-');
    let (digits, exponent) = if size < 2f64.powi(63) && size.fract() == 0.0 {
        (whole_number_digits(size as u64, mantissa_bits), 0)
    } else if (2f64.powi(63)..2f64.powi(127)).contains(&size) {
        huge_number_digits(size as u128, mantissa_bits)
    } else if category == FpCategory::Subnormal && !shortest.contains('.') {
        // Java prints two digits, so the smallest double is 4.9E-324 and not 5.0E-324.
        decompose(&format!("{size:.1e}"))
    } else {
        decompose(shortest)
    };
    write_scientific(out, digits, exponent);
}

/// Java 17, on which Hive runs, prints a large whole number with nearly all its digits: 2^31 as a float is
/// 2.14748365E9. It drops only those that a quarter of the gap to the next number covers.
fn whole_number_digits(whole: u64, mantissa_bits: u32) -> u64 {
    let unit = 10u64.pow((1u64 << whole.ilog2().saturating_sub(mantissa_bits + 1)).ilog10());
    (whole + unit / 2) / unit * unit
}

/// Java 17 takes no digits that lie exactly halfway to the next number, so 2e23 is 1.9999999999999998E23.
fn huge_number_digits(whole: u128, mantissa_bits: u32) -> (u64, i64) {
    let margin = 1 << (whole.ilog2() - mantissa_bits - u32::from(whole.is_power_of_two()));
    let rounded = |exponent: u32| {
        let unit = POWERS_OF_TEN[exponent as usize].cast_unsigned();
        let digits = (whole + unit / 2) / unit;
        ((digits * unit).abs_diff(whole) < margin).then_some((digits as u64, exponent.into()))
    };
    (0..whole.ilog10()).rev().find_map(rounded).unwrap_or_default()
}

/// The digits of a number such as `1.25e-7`, and the power of ten to multiply them by.
fn decompose(text: &str) -> (u64, i64) {
    let (number, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let part = |digits: &str| magnitude(digits.as_bytes()).unwrap_or(0);
    let digits = part(whole).saturating_mul(10u64.saturating_pow(fraction.len() as u32)) + part(fraction);
    (digits, exponent.parse().unwrap_or(0) - fraction.len() as i64)
}

fn write_scientific(out: &mut Vec<u8>, digits: u64, exponent: i64) {
    let mut buffer = itoa::Buffer::new();
    let (first, rest) = buffer.format(digits).split_at(1);
    let fraction = rest.trim_end_matches('0');
    out.extend_from_slice(&[first.as_bytes()[0], b'.']);
    out.extend_from_slice(if fraction.is_empty() { b"0" } else { fraction.as_bytes() });
    out.push(b'E');
    write_integer(out, exponent + rest.len() as i64);
}
