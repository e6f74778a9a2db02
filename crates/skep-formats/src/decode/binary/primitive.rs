use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, PrimitiveArray};
use arrow::datatypes::{
    DataType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use skep_types::HiveType;

use crate::Result;
use crate::carrier::arrow_type;
use crate::container::writable::Unread;
use crate::decode::{Decoder, Growing, NullRows, Rules, Span, Text};
use crate::value::{NANOS_PER_SECOND, plain_utf8, rescale_decimal};

/// The seconds that the carrier of a timestamp holds, either side of 1970.
const MOST_SECONDS: u128 = 999_999_999_999;

pub(super) fn decoder(hive_type: &HiveType) -> Box<dyn Decoder> {
    let int = |value: &mut Unread| value.number()?.try_into().ok();
    let byte = |value: &mut Unread| value.array().map(i8::from_be_bytes);
    match *hive_type {
        HiveType::Boolean => Box::new(Booleans(fixed::<Int8Type>(&HiveType::TinyInt, byte))),
        HiveType::TinyInt => fixed::<Int8Type>(hive_type, byte),
        HiveType::SmallInt => fixed::<Int16Type>(hive_type, |value| value.array().map(i16::from_be_bytes)),
        HiveType::Int | HiveType::IntervalYearMonth => fixed::<Int32Type>(hive_type, int),
        HiveType::BigInt => fixed::<Int64Type>(hive_type, |value| value.number()),
        HiveType::Float => fixed::<Float32Type>(hive_type, |value| value.array().map(f32::from_be_bytes)),
        HiveType::Double => fixed::<Float64Type>(hive_type, |value| value.array().map(f64::from_be_bytes)),
        HiveType::Decimal { precision, scale } => {
            fixed::<Decimal128Type>(hive_type, move |value| decimal(value, precision, scale))
        }
        HiveType::Date => fixed::<Date32Type>(hive_type, int),
        HiveType::Timestamp | HiveType::TimestampLocalTz => fixed::<Decimal128Type>(hive_type, timestamp),
        HiveType::IntervalDayTime => fixed::<Decimal128Type>(hive_type, |value| {
            Some(i128::from(value.number()?) * NANOS_PER_SECOND + i128::from(i32::try_from(value.number()?).ok()?))
        }),
        _ => {
            let mut rules = Rules::default();
            rules.options.decode_binary_as_base64 = false;
            let strings = crate::decode::decoder(hive_type, &Arc::new(rules), 0);
            if hive_type.is_text() { Box::new(Strings(strings)) } else { strings }
        }
    }
}

#[inline]
fn decimal(value: &mut Unread, precision: u8, scale: u8) -> Option<i128> {
    let (own_scale, bytes) = (value.number()?.try_into().ok()?, value.text().filter(|bytes| bytes.len() <= 16)?);
    let (first, rest) = bytes.split_first()?;
    let unscaled = rest.iter().fold(i128::from(first.cast_signed()), |sum, byte| sum << 8 | i128::from(*byte));
    rescale_decimal(Some(unscaled).filter(|unscaled| *unscaled != i128::MIN)?, own_scale, precision, scale)
}

/// The seconds, and the fraction with its digits reversed.
#[inline]
pub(super) fn timestamp_parts(value: &mut Unread) -> Option<(i128, i64)> {
    let first = value.array().map(u32::from_be_bytes)?;
    let low = i128::from(first & 0x7fff_ffff);
    Some(match if first >> 31 == 1 { value.number()? } else { 0 } {
        fraction @ 0.. => (low, fraction),
        fraction => (i128::from(value.number()?) << 31 | low, !fraction),
    })
}

#[inline]
fn timestamp(value: &mut Unread) -> Option<i128> {
    let (seconds, fraction) = timestamp_parts(value)?;
    let is_valid = seconds.unsigned_abs() < MOST_SECONDS && fraction < NANOS_PER_SECOND as i64;
    is_valid.then(|| seconds * NANOS_PER_SECOND + i128::from(reverse_digits(fraction as u32)))
}

/// Reverses a number's nine digits.
#[inline]
pub(crate) fn reverse_digits(number: u32) -> u32 {
    if number == 0 { 0 } else { (0..9).fold((0, number), |(turned, rest), _| (turned * 10 + rest % 10, rest / 10)).0 }
}

fn fixed<T: ArrowPrimitiveType>(
    hive_type: &HiveType,
    read: impl Fn(&mut Unread) -> Option<T::Native> + Send + 'static,
) -> Box<dyn Decoder> {
    let (values, nulls) = Default::default();
    Box::new(Fixed::<T, _> { data_type: arrow_type(hive_type), read, values, nulls })
}

struct Fixed<T: ArrowPrimitiveType, F> {
    data_type: DataType,
    read: F,
    values: Growing<T::Native>,
    nulls: NullRows,
}

impl<T: ArrowPrimitiveType, F: Fn(&mut Unread) -> Option<T::Native> + Send> Decoder for Fixed<T, F> {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let (first_row, mut unparsed) = (self.values.len(), 0);
        self.values.make_room(spans.len());
        self.values.extend(spans.iter().enumerate().map(|(row, span)| {
            // Reading on into the next values lets a number be loaded as one word.
            let rest = &text.bytes[span.start as usize..];
            let mut unread = Unread(rest);
            let value = (self.read)(&mut unread).filter(|_| rest.len() - unread.0.len() == span.len() as usize);
            value.unwrap_or_else(|| {
                unparsed += u64::from(span.start < span.end);
                self.nulls.push(first_row + row);
                T::Native::default()
            })
        }));
        Ok(unparsed)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let values = self.values.take();
        let nulls = self.nulls.finish(values.len());
        Ok(Arc::new(PrimitiveArray::<T>::try_new(values.into(), nulls)?.with_data_type(self.data_type.clone())))
    }
}

/// Decodes them as bytes.
struct Booleans(Box<dyn Decoder>);

impl Decoder for Booleans {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.0.append(text, spans)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::from_unary(self.0.finish()?.as_primitive::<Int8Type>(), |byte| byte != 0)))
    }
}

/// Lets strings that lie among binary values take the fast path of text.
struct Strings(Box<dyn Decoder>);

impl Decoder for Strings {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let is_clean = |value: &[u8]| value.is_ascii() || plain_utf8(value).is_some();
        let clean = text.clean || spans.iter().filter_map(|span| text.get(*span)).all(is_clean);
        self.0.append(&Text { clean, ..*text }, spans)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        self.0.finish()
    }
}
