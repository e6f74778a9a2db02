//! For each primitive type: its exact parser and its fast path.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, BooleanBuilder, NullArray};
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use skep_types::HiveType;

use super::fast_paths::{Dates, Decimals, Integers, Reals, Timestamps};
use super::fixed::{FastPath, FixedDecoder, NoFastPath};
use super::strings::StringDecoder;
use super::{Decoder, Dialect, Rules, Span, Text};
use crate::Result;
use crate::carrier::arrow_type;
use crate::value;

/// `LazyDate` and `LazyTimestamp` do not look at a shorter field.
const SHORTEST_DATE: usize = "yyyy-M-d".len();

pub(super) fn decoder(hive_type: &HiveType, rules: &Arc<Rules>) -> Box<dyn Decoder> {
    let column = Fixed { hive_type, rules };
    let (lazy, zone) = (rules.dialect == Dialect::Lazy, rules.options.zone);
    match *hive_type {
        HiveType::Void => Box::new(VoidDecoder(0)),
        HiveType::Boolean if !lazy => {
            BooleanDecoder::boxed(rules, |text| Some(value::parse_boolean(text) == Some(true)))
        }
        HiveType::Boolean if rules.options.extended_boolean_literal => {
            BooleanDecoder::boxed(rules, value::parse_extended_boolean)
        }
        HiveType::Boolean => BooleanDecoder::boxed(rules, value::parse_boolean),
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

pub(super) struct Fixed<'a> {
    pub(super) hive_type: &'a HiveType,
    pub(super) rules: &'a Arc<Rules>,
}

impl Fixed<'_> {
    pub(super) fn of<T: ArrowPrimitiveType>(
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

pub(super) struct BooleanDecoder<P> {
    rules: Arc<Rules>,
    parse: P,
    values: BooleanBuilder,
}

impl<P: Fn(&[u8]) -> Option<bool> + Send + 'static> BooleanDecoder<P> {
    pub(super) fn boxed(rules: &Arc<Rules>, parse: P) -> Box<dyn Decoder> {
        Box::new(Self { rules: rules.clone(), parse, values: BooleanBuilder::with_capacity(0) })
    }
}

impl<P: Fn(&[u8]) -> Option<bool> + Send> Decoder for BooleanDecoder<P> {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        let mut unparsed = 0;
        for span in spans {
            let field = self.rules.field(text, *span);
            let value = field.and_then(&self.parse);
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
