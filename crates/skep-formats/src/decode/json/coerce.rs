//! What each SerDe makes of a scalar that is not spelt as its column's type usually is.

use super::text::{Number, is_integer, unescape};
use crate::carrier::holds_timestamp;
use crate::value::{self, NANOS_PER_SECOND, Zone};

/// A scalar as Jackson's tree holds it.
enum Node<'a> {
    String(std::borrow::Cow<'a, [u8]>),
    Boolean(bool),
    Number(&'a [u8]),
}

impl<'a> Node<'a> {
    #[inline]
    fn new(value: &'a [u8]) -> Self {
        match value {
            [b'"', text @ .., _] => Self::String(unescape(text)),
            [b't', ..] => Self::Boolean(true),
            [b'f', ..] => Self::Boolean(false),
            _ => Self::Number(value),
        }
    }
}

/// Jackson's `asLong`, or its `asInt` once the result is cut to size. A number keeps its low bits.
pub(super) fn hive_integer(value: &[u8], is_long: bool) -> i64 {
    match Node::new(value) {
        Node::Boolean(value) => value.into(),
        Node::Number(text) => {
            let number = Number::new(text);
            let whole_digits = (number.digits().count() as i64 + number.exponent.min(0)).max(0) as usize;
            let add_digit = |sum: i64, digit: u8| sum.wrapping_mul(10).wrapping_add((digit - b'0').into());
            let low_bits = number.digits().take(whole_digits).fold(0, add_digit);
            let low_bits = low_bits.wrapping_mul(10i64.wrapping_pow(number.exponent.clamp(0, 64) as u32));
            if number.negative { low_bits.wrapping_neg() } else { low_bits }
        }
        Node::String(text) => {
            let text = value::trim(&text);
            let (least, most) = if is_long { (i64::MIN, i64::MAX) } else { (i32::MIN.into(), i32::MAX.into()) };
            let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
            if unsigned.iter().all(u8::is_ascii_digit) {
                value::parse_integer(text).filter(|value| (least..=most).contains(value)).unwrap_or(0)
            } else {
                value::parse_double(text).map_or(0, |value| (value as i64).clamp(least, most))
            }
        }
    }
}

/// Jackson's `asDouble`.
pub(super) fn hive_double(value: &[u8]) -> f64 {
    match Node::new(value) {
        Node::Boolean(value) => value.into(),
        Node::Number(text) => value::parse_double(text).unwrap_or(0.0),
        Node::String(text) => value::parse_double(&text).unwrap_or(0.0),
    }
}

/// Whatever is not plainly false is true.
pub(super) fn hive_boolean(value: &[u8]) -> bool {
    match Node::new(value) {
        Node::Boolean(value) => value,
        Node::Number(text) => !(is_integer(text) && Number::new(text).is_zero()),
        Node::String(text) => !(text.eq_ignore_ascii_case(b"false") || value::trim(&text) == b"false"),
    }
}

/// Digits, or hexadecimal digits after `0x`.
pub(super) fn openx_integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    let text = str::from_utf8(text).ok()?;
    let hexadecimal = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    hexadecimal.map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16)).ok()?.try_into().ok()
}

/// Hive's spelling, ISO 8601 with an offset, or seconds since 1970, which from 13 characters on are milliseconds.
pub(super) fn openx_timestamp(text: &[u8]) -> Option<i128> {
    const NANOS_PER_MILLI: i128 = NANOS_PER_SECOND / 1000;
    let nanos = if text.contains(&b':') {
        value::parse_timestamp(text).or_else(|| {
            let (local, zone) = text.split_at(text.iter().rposition(|byte| b"Z+-".contains(byte))?);
            Some(Zone::parse(str::from_utf8(zone).ok()?)?.to_utc(value::parse_timestamp(local)?))
        })?
    } else if text.contains(&b'.') {
        i128::from((value::parse_double(text)? * 1000.0) as i64) * NANOS_PER_MILLI
    } else {
        i128::from(value::parse_integer::<i64>(text)?)
            * if text.len() < 13 { NANOS_PER_SECOND } else { NANOS_PER_MILLI }
    };
    Some(nanos).filter(holds_timestamp)
}
