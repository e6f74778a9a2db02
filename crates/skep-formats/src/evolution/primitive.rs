//! Conversions between primitive types. Unlike a `CAST`, they make NULL of every number that does not fit.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, PrimitiveArray, StringViewBuilder};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int64Type};
use skep_types::HiveType::{self, *};

use super::text::{bytes_of_strings, fit, strings_of_bytes};
use crate::carrier::{arrow_type, holds_timestamp};
use crate::cells::Primitive;
use crate::value::{self, NANOS_PER_SECOND, POWERS_OF_TEN, Zone};
use crate::{Error, Result};

/// The digits of a timestamp, taken as a decimal number of seconds.
const SECONDS: HiveType = Decimal { precision: 21, scale: 9 };

fn is_number(hive_type: &HiveType) -> bool {
    hive_type.is_numeric() || *hive_type == Boolean
}

fn is_moment(hive_type: &HiveType) -> bool {
    matches!(hive_type, Date | Timestamp | TimestampLocalTz)
}

pub(super) fn converts(from: &HiveType, to: &HiveType) -> bool {
    let counts = |hive_type: &HiveType| is_number(hive_type) || matches!(hive_type, Timestamp | TimestampLocalTz);
    from == to
        || (to.is_text() && from.is_primitive())
        || (from.is_text() && (is_number(to) || is_moment(to) || *to == Binary))
        || (counts(from) && counts(to))
        || (is_moment(from) && is_moment(to))
}

/// Whether no value becomes NULL, and a smaller one never becomes a greater one than another does.
pub(super) fn keeps_order(from: &HiveType, to: &HiveType) -> bool {
    let whole_digits = |hive_type: &HiveType| match *hive_type {
        TinyInt => Some(3),
        SmallInt => Some(5),
        Int => Some(10),
        BigInt => Some(19),
        Decimal { precision, scale } => Some(precision - scale),
        _ => None,
    };
    match (from, to) {
        _ if from == to => true,
        (Decimal { scale: from_scale, .. }, Decimal { scale, .. }) if from_scale > scale => false,
        (Decimal { .. }, _) if to.is_integer() => false,
        (_, Float | Double) => from.is_numeric(),
        (_, String) => from.is_text(),
        (String | Varchar(_), Varchar(_)) => true,
        (Date, Timestamp) => true,
        _ => whole_digits(from).zip(whole_digits(to)).is_some_and(|(from, to)| from <= to),
    }
}

/// Converts between types for which [`converts`] is true.
pub(super) fn convert(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    let by_way_of = |middle: &HiveType| convert(&convert(array, from, middle, zone)?, middle, to, zone);
    let decimals = || array.as_primitive::<Decimal128Type>();
    Ok(match (from, to) {
        (Float, Float) => one_nan::<Float32Type>(array, f32::is_nan, f32::NAN),
        (Double, Double) => one_nan::<Float64Type>(array, f64::is_nan, f64::NAN),
        _ if from == to => Arc::clone(array),
        (Binary, _) => fit(&strings_of_bytes(array.as_binary_view()), to),
        _ if from.is_text() => parse(array, to, zone)?,
        _ if to.is_text() => print(array, from, to, zone)?,

        (Date, Timestamp) => map::<Date32Type, Decimal128Type>(array, to, |day| Some(value::join_timestamp(day, 0))),
        (Timestamp, Date) => Arc::new(decimals().unary::<_, Date32Type>(|nanos| value::split_timestamp(nanos).0)),
        (Timestamp, TimestampLocalTz) => map_decimals(array, to, |nanos| Some(zone.to_utc(nanos))),
        (TimestampLocalTz, Timestamp) => map_decimals(array, to, |nanos| Some(zone.to_local(nanos))),
        _ if is_moment(from) && is_moment(to) => by_way_of(&Timestamp)?,
        (Timestamp | TimestampLocalTz, _) if to.is_integer() => {
            let seconds = decimals().unary::<_, Int64Type>(|nanos| value::split_seconds(nanos).0);
            cast(&seconds, &arrow_type(to))?
        }
        (Timestamp | TimestampLocalTz, _) => convert(array, &SECONDS, to, zone)?,
        (BigInt, Timestamp | TimestampLocalTz) => map::<Int64Type, Decimal128Type>(array, to, |seconds| {
            Some(i128::from(seconds) * NANOS_PER_SECOND).filter(holds_timestamp)
        }),
        (_, Timestamp | TimestampLocalTz) => convert(array, from, &SECONDS, zone)?,

        (&Decimal { scale: from_scale, .. }, &Decimal { precision, scale }) => {
            map_decimals(array, to, |unscaled| value::rescale_decimal(unscaled, from_scale, precision, scale))
        }
        (Decimal { .. }, Float | Double) | (Float | Double, Decimal { .. }) => by_way_of(&String)?,
        (Decimal { .. }, Boolean) => Arc::new(BooleanArray::from_unary(decimals(), |unscaled| unscaled != 0)),
        (&Decimal { scale, .. }, _) => {
            let unit = POWERS_OF_TEN[usize::from(scale)];
            let whole = map::<Decimal128Type, Int64Type>(array, &BigInt, |unscaled| (unscaled / unit).try_into().ok());
            cast(&whole, &arrow_type(to))?
        }
        (_, &Decimal { precision, scale }) => {
            let scaled = |whole: i64| value::rescale_decimal(whole.into(), 0, precision, scale);
            map::<Int64Type, Decimal128Type>(&cast(array, &DataType::Int64)?, to, scaled)
        }
        _ => convert(&cast(array, &arrow_type(to))?, to, to, zone)?,
    })
}

/// Comparisons go by a NaN's bits, of which other programs write several kinds.
fn one_nan<T: ArrowPrimitiveType>(array: &ArrayRef, is_nan: impl Fn(T::Native) -> bool, nan: T::Native) -> ArrayRef {
    let floats = array.as_primitive::<T>();
    if !floats.values().iter().fold(false, |any, float| any | is_nan(*float)) {
        return Arc::clone(array);
    }
    Arc::new(floats.unary::<_, T>(|float| if is_nan(float) { nan } else { float }))
}

fn map<From: ArrowPrimitiveType, To: ArrowPrimitiveType>(
    array: &ArrayRef,
    to: &HiveType,
    convert: impl Fn(From::Native) -> Option<To::Native>,
) -> ArrayRef {
    Arc::new(array.as_primitive::<From>().unary_opt::<_, To>(convert).with_data_type(arrow_type(to)))
}

fn map_decimals(array: &ArrayRef, to: &HiveType, convert: impl Fn(i128) -> Option<i128>) -> ArrayRef {
    map::<Decimal128Type, Decimal128Type>(array, to, convert)
}

fn parse(array: &ArrayRef, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    fn each<T: ArrowPrimitiveType>(
        array: &ArrayRef,
        to: &HiveType,
        parse: impl Fn(&[u8]) -> Option<T::Native>,
    ) -> ArrayRef {
        let values = array.as_string_view().iter().map(|text| parse(text?.as_bytes()));
        Arc::new(values.collect::<PrimitiveArray<T>>().with_data_type(arrow_type(to)))
    }
    Ok(match *to {
        String | Varchar(_) | Char(_) => fit(array.as_string_view(), to),
        Binary => Arc::new(bytes_of_strings(array.as_string_view())),
        Float => each::<Float32Type>(array, to, value::parse_float),
        Double => each::<Float64Type>(array, to, value::parse_double),
        Decimal { precision, scale } => {
            each::<Decimal128Type>(array, to, |text| value::parse_decimal(text, precision, scale))
        }
        Date => each::<Date32Type>(array, to, value::parse_date),
        Timestamp => each::<Decimal128Type>(array, to, value::parse_timestamp_lenient),
        TimestampLocalTz => each::<Decimal128Type>(array, to, |text| value::parse_timestamp_tz(text, zone)),
        // Unlike a field of a text file, a whole number has no fraction here.
        _ => cast(&each::<Int64Type>(array, &BigInt, |text| str::from_utf8(text).ok()?.parse().ok()), &arrow_type(to))?,
    })
}

fn print(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    let wrong_carrier = || Error::WrongCarrier { expected: from.clone(), found: array.data_type().clone() };
    let values = Primitive::new(array, from, zone).ok_or_else(wrong_carrier)?;
    let (mut strings, mut text) = (StringViewBuilder::with_capacity(array.len()), Vec::new());
    for row in 0..array.len() {
        text.clear();
        match values {
            _ if array.is_null(row) => {}
            Primitive::Decimal(unscaled, scale) => value::write_decimal_trimmed(&mut text, unscaled[row], scale),
            Primitive::Boolean(truths) => text.extend_from_slice(if truths.value(row) { b"TRUE" } else { b"FALSE" }),
            _ => values.write(row, &mut text),
        }
        strings.append_option(array.is_valid(row).then(|| value::keep_strays(&text)));
    }
    Ok(fit(&strings.finish(), to))
}
