//! What statistics say of a column's values, where their writer can be trusted.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringViewArray};
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use prost::Message;
use prost::bytes::Bytes;
use skep_types::HiveType;

use super::binding::Stored;
use crate::carrier::arrow_type;
use crate::orc::proto::{ColumnStatistics, StringStatistics};
use crate::orc::tail::Tail;
use crate::value::{NANOS_PER_SECOND, POWERS_OF_TEN, hybrid, parse_decimal, plain_utf8};
use crate::{Bounds, Result};

// The versions of Java's writer that mended a fault in its statistics.
const STRINGS_AND_STRIPES_MENDED: u32 = 1;
const DECIMAL_NULLS_MENDED: u32 = 4;
const TIMESTAMPS_IN_UTC: u32 = 6;
const SHORT_DECIMALS_MENDED: u32 = 7;

/// The bounds of a column in runs of these lengths, from its encoded statistics in each.
pub(super) fn bounds<'a>(
    tail: &Tail,
    is_hybrid: bool,
    column: &Stored,
    encoded: impl Iterator<Item = Option<&'a Bytes>>,
    row_counts: &[u64],
) -> Result<Bounds> {
    if !is_trusted(tail, &column.hive_type) {
        return Ok(Bounds::unknown(row_counts.len()));
    }
    let decode = |bytes: Option<&Bytes>| ColumnStatistics::decode(bytes?.clone()).ok();
    let runs: Vec<_> = encoded.map(|bytes| decode(bytes).unwrap_or_default()).collect();
    let null_count = |(run, rows): (&ColumnStatistics, &u64)| {
        let values = run.number_of_values?;
        // A writer that keeps no statistics may still write a count of zero.
        rows.checked_sub(values).filter(|_| values > 0 || run.has_null == Some(true))
    };
    let null_counts = runs.iter().zip(row_counts).map(null_count).collect();
    let unknown = Bounds::unknown(runs.len());
    let [min, max] = ends(&column.hive_type, is_hybrid, &runs).unwrap_or([unknown.min, unknown.max]);
    column.conversion.bounds(Bounds { min, max, null_counts })
}

fn is_trusted(tail: &Tail, hive_type: &HiveType) -> bool {
    let mended_in = match *hive_type {
        HiveType::Timestamp | HiveType::TimestampLocalTz => TIMESTAMPS_IN_UTC,
        HiveType::Decimal { precision: ..=18, .. } if !tail.is_java_before(TIMESTAMPS_IN_UTC) => SHORT_DECIMALS_MENDED,
        HiveType::Decimal { .. } => DECIMAL_NULLS_MENDED,
        _ => STRINGS_AND_STRIPES_MENDED,
    };
    !tail.is_java_before(mended_in)
}

/// The least and the greatest value of each run. `CHAR` has none, since its statistics count the padding.
fn ends(hive_type: &HiveType, is_hybrid: bool, runs: &[ColumnStatistics]) -> Option<[ArrayRef; 2]> {
    let integers = |run: &ColumnStatistics| run.integers.as_ref().and_then(|of| Some([of.minimum?, of.maximum?]));
    let doubles = |run: &ColumnStatistics| {
        // A NaN among the values spoils the bounds of some writers, and shows in the sum.
        let of = run.doubles.as_ref().filter(|of| of.sum.is_some_and(|sum| !sum.is_nan()))?;
        let (min, max) = (of.minimum?, of.maximum?);
        Some([if min == 0.0 { -0.0 } else { min }, if max == 0.0 { 0.0 } else { max }])
    };
    Some(match *hive_type {
        HiveType::Boolean => [0, 1].map(|end| {
            let value = |run: &ColumnStatistics| {
                let trues = *run.booleans.as_ref()?.counts.first()?;
                Some([trues == run.number_of_values.filter(|values| *values > 0)?, trues > 0][end])
            };
            Arc::new(runs.iter().map(value).collect::<BooleanArray>()) as _
        }),
        HiveType::TinyInt => arrays::<Int8Type>(hive_type, runs, |run| narrow(integers(run)?)),
        HiveType::SmallInt => arrays::<Int16Type>(hive_type, runs, |run| narrow(integers(run)?)),
        HiveType::Int => arrays::<Int32Type>(hive_type, runs, |run| narrow(integers(run)?)),
        HiveType::BigInt => arrays::<Int64Type>(hive_type, runs, integers),
        HiveType::Float => arrays::<Float32Type>(hive_type, runs, |run| Some(doubles(run)?.map(|end| end as f32))),
        HiveType::Double => arrays::<Float64Type>(hive_type, runs, doubles),
        HiveType::Decimal { precision, scale } => arrays::<Decimal128Type>(hive_type, runs, |run| {
            let of = run.decimals.as_ref()?;
            let parse = |text: &Option<Bytes>| parse_decimal(text.as_ref()?, precision, scale);
            Some([parse(&of.minimum)?, parse(&of.maximum)?])
        }),
        HiveType::Date => arrays::<Date32Type>(hive_type, runs, |run| {
            let of = run.dates.as_ref()?;
            Some([of.minimum?, of.maximum?]).filter(|[min, _]| !is_hybrid || *min >= hybrid::FIRST_GREGORIAN_DAY)
        }),
        HiveType::Timestamp | HiveType::TimestampLocalTz => arrays::<Decimal128Type>(hive_type, runs, |run| {
            let of = run.timestamps.as_ref()?;
            let [min, max] = [of.minimum_utc?, of.maximum_utc?].map(|millis| i128::from(millis) * 1_000_000);
            // The bounds lack the nanoseconds, and a time just before 1970 reads back a second later.
            let (min, max) = (min - NANOS_PER_SECOND, max + 2 * NANOS_PER_SECOND);
            let earliest = if is_hybrid { hybrid::FIRST_GREGORIAN_NANOS } else { -POWERS_OF_TEN[20] };
            (min >= earliest && max < POWERS_OF_TEN[21]).then_some([min, max])
        }),
        HiveType::String | HiveType::Varchar(_) => [lower_string, upper_string]
            .map(|end| Arc::new(runs.iter().map(|run| end(run.strings.as_ref()?)).collect::<StringViewArray>()) as _),
        _ => return None,
    })
}

fn arrays<T: ArrowPrimitiveType>(
    hive_type: &HiveType,
    runs: &[ColumnStatistics],
    ends: impl Fn(&ColumnStatistics) -> Option<[T::Native; 2]>,
) -> [ArrayRef; 2] {
    let ends: Vec<_> = runs.iter().map(|run| ends(run).filter(|[min, max]| min <= max)).collect();
    [0, 1].map(|end| {
        let array: PrimitiveArray<T> = ends.iter().map(|ends| ends.map(|ends| ends[end])).collect();
        Arc::new(array.with_data_type(arrow_type(hive_type))) as _
    })
}

fn narrow<T: TryFrom<i64>>([min, max]: [i64; 2]) -> Option<[T; 2]> {
    Some([min.try_into().ok()?, max.try_into().ok()?])
}

/// Java's writer puts U+FFFD for bytes that are not UTF-8, so the text holds only up to one.
fn lower_string(of: &StringStatistics) -> Option<String> {
    let text = plain_utf8(of.minimum.as_ref().or(of.lower_bound.as_ref())?)?;
    text.split(char::REPLACEMENT_CHARACTER).next().map(Into::into)
}

/// A byte that is not UTF-8 sorts after every character in Skep, but among them in a file. So only ASCII holds.
fn upper_string(of: &StringStatistics) -> Option<String> {
    let bytes = of.maximum.as_ref().or(of.upper_bound.as_ref())?;
    let mut text: String = bytes.iter().take_while(|byte| byte.is_ascii()).map(|&byte| char::from(byte)).collect();
    if text.len() < bytes.len() {
        let last = text.pop()?;
        text.push(char::from(last as u8 + 1));
    }
    Some(text)
}
