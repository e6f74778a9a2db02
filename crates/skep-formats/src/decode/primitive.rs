//! For each primitive type: its exact parser and its fast path.

#![allow(clippy::needless_range_loop, reason = "one index runs over several arrays of lanes")]

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, BooleanBuilder, NullArray};
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use skep_types::HiveType;

use super::fixed::{FastPath, FixedDecoder, NoFastPath};
use super::kernels::{self, LANES, Lanes, Numbers};
use super::strings::StringDecoder;
use super::{Decoder, Dialect, Rules, Span, Text};
use crate::Result;
use crate::carrier::arrow_type;
use crate::value::{self, NANOS_PER_SECOND, POWERS_OF_TEN};

/// `LazyDate` and `LazyTimestamp` do not look at a shorter field.
const SHORTEST_DATE: usize = "yyyy-M-d".len();

pub(super) fn decoder(hive_type: &HiveType, rules: &Arc<Rules>) -> Box<dyn Decoder> {
    let column = Fixed { hive_type, rules };
    let (lazy, zone) = (rules.dialect == Dialect::Lazy, rules.options.zone);
    match *hive_type {
        HiveType::Void => Box::new(VoidDecoder(0)),
        HiveType::Boolean => {
            Box::new(BooleanDecoder { rules: rules.clone(), values: BooleanBuilder::with_capacity(0) })
        }
        HiveType::TinyInt => column.integers::<Int8Type>(),
        HiveType::SmallInt => column.integers::<Int16Type>(),
        HiveType::Int => column.integers::<Int32Type>(),
        HiveType::BigInt => column.integers::<Int64Type>(),
        HiveType::Float => column.of::<Float32Type>(Reals, value::parse_float),
        HiveType::Double => column.of::<Float64Type>(Reals, value::parse_double),
        HiveType::Decimal { precision, scale } => column
            .of::<Decimal128Type>(Decimals { precision, scale }, move |text| {
                value::parse_decimal(text, precision, scale)
            }),
        HiveType::Date => column.of::<Date32Type>(Dates, move |text| {
            value::parse_date(text).filter(|_| !lazy || text.len() >= SHORTEST_DATE)
        }),
        HiveType::Timestamp => match rules.timestamp_formats.clone() {
            None => column.of::<Decimal128Type>(Timestamps, value::parse_timestamp),
            Some(formats) => column.of::<Decimal128Type>(NoFastPath, move |text| formats.parse(text)),
        },
        HiveType::TimestampLocalTz => {
            column.of::<Decimal128Type>(NoFastPath, move |text| value::parse_timestamp_tz(text, zone))
        }
        HiveType::IntervalYearMonth => column.of::<Int32Type>(NoFastPath, value::parse_interval_year_month),
        HiveType::IntervalDayTime => column.of::<Decimal128Type>(NoFastPath, value::parse_interval_day_time),
        _ => Box::new(StringDecoder::new(hive_type, rules)),
    }
}

struct Fixed<'a> {
    hive_type: &'a HiveType,
    rules: &'a Arc<Rules>,
}

impl Fixed<'_> {
    fn of<T: ArrowPrimitiveType>(
        &self,
        fast: impl FastPath<T::Native> + 'static,
        exact: impl Fn(&[u8]) -> Option<T::Native> + Send + 'static,
    ) -> Box<dyn Decoder> {
        Box::new(FixedDecoder::<T, _>::new(arrow_type(self.hive_type), self.rules, fast, Box::new(exact)))
    }

    fn integers<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(&self) -> Box<dyn Decoder> {
        match self.rules.dialect {
            Dialect::Lazy => self.of::<T>(Integers, value::parse_integer),
            Dialect::Java => {
                self.of::<T>(Integers, |text| value::parse_integer(text).filter(|_| !text.contains(&b'.')))
            }
        }
    }
}

/// The number with its sign. It is right if the magnitude fits.
#[inline(always)]
fn signed(numbers: &Numbers, lane: usize) -> i64 {
    (numbers.magnitude[lane] ^ numbers.negative[lane]).wrapping_sub(numbers.negative[lane]).cast_signed()
}

struct Integers;

impl<T: TryFrom<i64> + Default + Copy> FastPath<T> for Integers {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &[Span], values: &mut Vec<T>, good: &mut Lanes<u8>) {
        let numbers = kernels::numbers::<false>(bytes, spans);
        let mut lanes = [T::default(); LANES];
        for lane in 0..LANES {
            let value = T::try_from(signed(&numbers, lane)).ok();
            good[lane] = u8::from(value.is_some() & (numbers.digits[lane] > 0) & (numbers.magnitude[lane] >> 63 == 0));
            lanes[lane] = value.unwrap_or_default();
        }
        values.extend_from_slice(&lanes[..spans.len()]);
    }
}

/// Takes what needs no rounding.
struct Decimals {
    precision: u8,
    scale: u8,
}

impl FastPath<i128> for Decimals {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &[Span], values: &mut Vec<i128>, good: &mut Lanes<u8>) {
        let numbers = kernels::numbers::<true>(bytes, spans);
        let (scale, whole_digits) = (u64::from(self.scale), u64::from(self.precision - self.scale));
        let limit = POWERS_OF_TEN[usize::from(self.precision)].min(1 << 63) as u64;
        let mut lanes = [0; LANES];
        let mut short = false;
        for lane in 0..LANES {
            let (digits, written) = (numbers.digits[lane], numbers.scale[lane]);
            let lacks_zeros = (written < scale) & (digits.wrapping_sub(written) <= whole_digits);
            let fits = (digits > 0) & (numbers.magnitude[lane] < limit) & ((written == scale) | lacks_zeros);
            good[lane] = u8::from(fits);
            short |= fits & lacks_zeros;
            lanes[lane] = signed(&numbers, lane);
        }
        let lanes = lanes[..spans.len()].iter().map(|value| i128::from(*value));
        if short {
            let factor = |written: &u64| POWERS_OF_TEN[scale.saturating_sub(*written).min(38) as usize];
            values.extend(lanes.zip(&numbers.scale).map(|(value, written)| value.wrapping_mul(factor(written))));
        } else {
            values.extend(lanes);
        }
    }
}

/// The quotient of two numbers that a float holds exactly is rounded rightly.
struct Reals;

impl Reals {
    #[inline(always)]
    fn doubles(bytes: &[u8], spans: &[Span], good: &mut Lanes<u8>) -> Lanes<f64> {
        const DIVISORS: [f64; 32] = {
            let mut divisors = [1.0; 32];
            let mut exponent = 1;
            while exponent < divisors.len() {
                divisors[exponent] = divisors[exponent - 1] * 10.0;
                exponent += 1;
            }
            divisors
        };
        let numbers = kernels::numbers::<true>(bytes, spans);
        let mut lanes = [0.0; LANES];
        let mut long = false;
        for lane in 0..LANES {
            lanes[lane] = numbers.magnitude[lane].cast_signed() as f64 / DIVISORS[numbers.scale[lane] as usize % 32];
            good[lane] = u8::from(numbers.digits[lane] > 0);
            long |= (numbers.digits[lane] > 0) & (numbers.magnitude[lane] >> f64::MANTISSA_DIGITS != 0);
        }
        if long {
            Self::divide_long(&numbers, &mut lanes);
        }
        for lane in 0..LANES {
            lanes[lane] = f64::from_bits(lanes[lane].to_bits() | numbers.negative[lane] << 63);
        }
        lanes
    }

    /// Divides as integers where the digits are too many for a double, keeping more than 60 bits of the quotient.
    #[inline(never)]
    fn divide_long(numbers: &Numbers, lanes: &mut Lanes<f64>) {
        for lane in 0..LANES {
            let magnitude = numbers.magnitude[lane];
            if numbers.digits[lane] > 0 && magnitude >> f64::MANTISSA_DIGITS != 0 {
                let divisor = u128::from(POWERS_OF_TEN[numbers.scale[lane] as usize] as u64);
                let shift = (63 + divisor.ilog2()) - magnitude.ilog2();
                let dividend = u128::from(magnitude) << shift;
                let quotient = dividend / divisor;
                // A remainder can only break a tie in the rounding.
                let bits = quotient as u64 | u64::from(quotient * divisor != dividend);
                lanes[lane] = bits as f64 * f64::from_bits(u64::from(1023 - shift) << 52);
            }
        }
    }
}

impl FastPath<f64> for Reals {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &[Span], values: &mut Vec<f64>, good: &mut Lanes<u8>) {
        values.extend_from_slice(&Self::doubles(bytes, spans, good)[..spans.len()]);
    }
}

impl FastPath<f32> for Reals {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &[Span], values: &mut Vec<f32>, good: &mut Lanes<u8>) {
        const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        let doubles = Self::doubles(bytes, spans, good);
        // Rounding twice goes wrong only when the double lies halfway between two floats.
        for lane in 0..LANES {
            good[lane] &= u8::from(doubles[lane].to_bits() << (64 - DROPPED_BITS) != 1 << 63);
        }
        values.extend(doubles[..spans.len()].iter().map(|double| *double as f32));
    }
}

struct Dates;

impl FastPath<i32> for Dates {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &[Span], values: &mut Vec<i32>, good: &mut Lanes<u8>) {
        let mut lanes = [0; LANES];
        kernels::dates(bytes, spans, &mut lanes, good);
        values.extend_from_slice(&lanes[..spans.len()]);
    }
}

struct Timestamps;

impl FastPath<i128> for Timestamps {
    #[inline(always)]
    fn read(&self, bytes: &[u8], spans: &[Span], values: &mut Vec<i128>, good: &mut Lanes<u8>) {
        let (seconds, nanos) = kernels::timestamps(bytes, spans, good);
        let lanes = seconds[..spans.len()].iter().zip(&nanos);
        values.extend(lanes.map(|(seconds, nanos)| i128::from(*seconds) * NANOS_PER_SECOND + i128::from(*nanos)));
    }
}

struct BooleanDecoder {
    rules: Arc<Rules>,
    values: BooleanBuilder,
}

impl Decoder for BooleanDecoder {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let mut unparsed = 0;
        for span in spans {
            let field = self.rules.field(text, *span);
            let value = field.and_then(|field| match self.rules.dialect {
                Dialect::Java => Some(value::parse_boolean(field) == Some(true)),
                Dialect::Lazy if self.rules.options.extended_boolean_literal => value::parse_extended_boolean(field),
                Dialect::Lazy => value::parse_boolean(field),
            });
            unparsed += u64::from(value.is_none() && field.is_some_and(|field| !field.is_empty()));
            self.values.append_option(value);
        }
        Ok(unparsed)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        Ok(Arc::new(self.values.finish()))
    }
}

/// Counts rows.
struct VoidDecoder(usize);

impl Decoder for VoidDecoder {
    fn append(&mut self, _: &Text, spans: &[Span]) -> Result<u64> {
        self.0 += spans.len();
        Ok(0)
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        Ok(Arc::new(NullArray::new(std::mem::take(&mut self.0))))
    }
}
