//! Conversions to and from text.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray};
use skep_formats::value::{self, Zone, parse_integer, trim};

use super::{Converter, unsupported};
use crate::kit::*;

pub(super) fn parse(converter: Converter, texts: &Batch, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
    let Converter { zone, today, .. } = converter;
    fn each<O: Output>(texts: &Batch, parse: impl Fn(&[u8]) -> Option<O>) -> Result<ArrayRef> {
        texts.map(Str, |text| parse(text.as_bytes()))
    }
    match (from, to) {
        (_, HiveType::Boolean) => texts.map(Str, |text| Some(is_true(text))),
        (_, HiveType::TinyInt) => each(texts, |text| parse_integer::<i8>(trim(text))),
        (_, HiveType::SmallInt) => each(texts, |text| parse_integer::<i16>(trim(text))),
        (_, HiveType::Int) => each(texts, |text| parse_integer::<i32>(trim(text))),
        (_, HiveType::BigInt) => each(texts, |text| parse_integer::<i64>(trim(text))),
        (_, HiveType::Float) => each(texts, value::parse_float),
        (_, HiveType::Double) => each(texts, value::parse_double),
        (_, &HiveType::Decimal { precision, scale }) => {
            each(texts, |text| value::parse_decimal(text, precision, scale))
        }
        (_, HiveType::Date) => each(texts, |text| value::parse_date(text).or_else(|| time_of_day(text).map(|_| today))),
        (_, HiveType::Timestamp) => each(texts, |text| {
            value::parse_timestamp_lenient(text).or_else(|| Some(value::join_timestamp(today, time_of_day(text)?)))
        }),
        (_, HiveType::TimestampLocalTz) => each(texts, |text| value::parse_timestamp_tz(text, zone)),
        (_, HiveType::IntervalYearMonth) => each(texts, value::parse_interval_year_month),
        (_, HiveType::IntervalDayTime) => each(texts, value::parse_interval_day_time),
        (_, &HiveType::Varchar(length)) => {
            texts.map_slice((), |text, ()| Some(value::truncate_chars(text, length.into())))
        }
        (_, &HiveType::Char(length)) => texts.map_slice((), |text, ()| Some(value::char_value(text, length.into()))),
        (&HiveType::Char(length), HiveType::Binary) => {
            write_each(texts, Str, |out, text| value::write_char(out, text, length.into()))
        }
        (_, HiveType::Binary) if value::any_may_hold_strays(texts.stored(0).as_string_view()) => {
            write_each(texts, Str, |out, text| out.extend_from_slice(&value::restore_strays(text)))
        }
        (_, HiveType::Binary) => Ok(Arc::new(texts.stored(0).as_string_view().clone().to_binary_view())),
        _ => Err(unsupported(from, to)),
    }
}

/// The nanoseconds since midnight of `HH:mm` or `HH:mm:ss`.
fn time_of_day(text: &[u8]) -> Option<i64> {
    let mut timestamp = *b"1970-01-01 00:00:00";
    let text = Some(trim(text)).filter(|text| matches!(text, [_, _, b':', _, _] | [_, _, b':', _, _, b':', _, _]))?;
    timestamp["1970-01-01 ".len()..][..text.len()].copy_from_slice(text);
    value::parse_timestamp(&timestamp)?.try_into().ok()
}

fn is_true(text: &str) -> bool {
    !["", "0", "no", "off", "false"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The values as a `STRING`, which the caller cuts to the length of `to`.
pub(super) fn print(values: &Batch, from: &HiveType, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    let bytes = match *from {
        HiveType::Boolean => {
            write_each(values, Bool, |out, truth| out.extend(if truth { "TRUE" } else { "FALSE" }.bytes()))
        }
        HiveType::TinyInt => write_each(values, TinyInt, |out, number| value::write_integer(out, number.into())),
        HiveType::SmallInt => write_each(values, SmallInt, |out, number| value::write_integer(out, number.into())),
        HiveType::Int => write_each(values, Int, |out, number| value::write_integer(out, number.into())),
        HiveType::BigInt => write_each(values, BigInt, value::write_integer),
        HiveType::Float => write_each(values, Float, value::write_float),
        HiveType::Double => write_each(values, Double, value::write_double),
        HiveType::Decimal { scale, .. } => {
            write_each(values, Decimal, |out, number| value::write_decimal(out, number, scale))
        }
        HiveType::Date => write_each(values, Date, value::write_date),
        HiveType::Timestamp => write_each(values, Timestamp, value::write_timestamp),
        HiveType::TimestampLocalTz => write_each(values, Timestamp, |out, at| value::write_timestamp_tz(out, at, zone)),
        HiveType::IntervalYearMonth => write_each(values, Int, value::write_interval_year_month),
        HiveType::IntervalDayTime => write_each(values, Decimal, value::write_interval_day_time),
        HiveType::Binary => {
            return values.map_text(Bytes, |bytes, out| {
                out.push_str(&value::keep_strays(bytes));
                Some(())
            });
        }
        _ => Err(unsupported(from, to)),
    }?;
    // SAFETY: every writer above appends UTF-8.
    Ok(Arc::new(unsafe { bytes.as_binary_view().clone().to_string_view_unchecked() }))
}

fn write_each<'a, I: Input>(
    values: &'a Batch,
    input: I,
    write: impl Fn(&mut Vec<u8>, I::Value<'a>),
) -> Result<ArrayRef> {
    values.map_bytes(input, |value, out| {
        write(out, value);
        Some(())
    })
}
