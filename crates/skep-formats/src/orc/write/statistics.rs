//! The statistics of some values, and of two lots of values together.

use prost::bytes::Bytes;

use crate::orc::proto::{
    BinaryStatistics, BucketStatistics, ColumnStatistics, DateStatistics, DecimalStatistics, DoubleStatistics,
    IntegerStatistics, StringStatistics, TimestampStatistics,
};
use crate::value::{POWERS_OF_TEN, parse_decimal, split_seconds, write_decimal_trimmed};

/// A longer string is replaced by a bound of about this length.
const LONGEST_STRING: usize = 1024;

pub(super) fn of_nothing() -> ColumnStatistics {
    ColumnStatistics { number_of_values: Some(0), has_null: Some(false), ..ColumnStatistics::default() }
}

/// The least and the greatest of some values.
#[inline(always)]
pub(super) fn ends<T: Copy + Ord>(values: &[T]) -> Option<(T, T)> {
    let first = *values.first()?;
    Some(values.iter().fold((first, first), |(min, max), &value| (min.min(value), max.max(value))))
}

#[inline(always)]
pub(super) fn of_integers(values: &[i64]) -> Option<IntegerStatistics> {
    let (min, max) = ends(values)?;
    let cannot_overflow = [min, max].iter().all(|end| end.checked_mul(values.len() as i64).is_some());
    let sum = match cannot_overflow {
        true => Some(values.iter().sum()),
        false => values.iter().map(|&value| i128::from(value)).sum::<i128>().try_into().ok(),
    };
    Some(IntegerStatistics { minimum: Some(min), maximum: Some(max), sum })
}

/// A NaN shows in the sum, which is where readers look for it.
pub(super) fn of_doubles(values: impl Iterator<Item = f64>) -> DoubleStatistics {
    let (mut min, mut max, mut sum) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
    for value in values {
        (min, max, sum) = (if value < min { value } else { min }, if value > max { value } else { max }, sum + value);
    }
    // Java orders the two zeros, so the bounds take in both.
    let (min, max) = (if min == 0.0 { -0.0 } else { min }, if max == 0.0 { 0.0 } else { max });
    DoubleStatistics { minimum: Some(min), maximum: Some(max), sum: Some(sum) }
}

pub(super) fn of_decimals((min, max): (i128, i128), sum: Option<i128>, scale: u8) -> DecimalStatistics {
    let sum = sum.filter(|sum| sum.unsigned_abs() < POWERS_OF_TEN[38].cast_unsigned());
    let text = |value| {
        let mut text = Vec::new();
        write_decimal_trimmed(&mut text, value, scale);
        Bytes::from(text)
    };
    DecimalStatistics { minimum: Some(text(min)), maximum: Some(text(max)), sum: sum.map(text) }
}

/// Milliseconds since 1970, and the nanoseconds left over.
pub(super) fn split_millis(timestamp: i128) -> (i64, i32) {
    let (seconds, nanos) = split_seconds(timestamp);
    (seconds.wrapping_mul(1000) + i64::from(nanos / 1_000_000), (nanos % 1_000_000) as i32)
}

pub(super) fn of_timestamps((min, max): (i128, i128)) -> TimestampStatistics {
    let (min, max) = (split_millis(min), split_millis(max));
    // The nanoseconds are stored plus one.
    TimestampStatistics {
        minimum_utc: Some(min.0),
        maximum_utc: Some(max.0),
        minimum_nanos: Some(min.1 + 1),
        maximum_nanos: Some(max.1 + 1),
    }
}

/// Other readers take these as Unicode, so an end that is long or is not UTF-8 gives way to a bound that is neither.
pub(super) fn of_strings(min: &[u8], max: &[u8], sum: usize) -> StringStatistics {
    let prefix = |end: &[u8]| {
        end[..end.len().min(LONGEST_STRING)].utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned()
    };
    let (lower, mut upper) = (prefix(min), prefix(max));
    let mut statistics = StringStatistics { sum: Some(sum as i64), ..StringStatistics::default() };
    let least = if lower.len() == min.len() { &mut statistics.minimum } else { &mut statistics.lower_bound };
    *least = Some(lower.into());
    if upper.len() == max.len() {
        statistics.maximum = Some(upper.into());
    } else {
        let raised = std::iter::from_fn(|| upper.pop()).find_map(|last| (last..=char::MAX).nth(1));
        upper.push(raised.unwrap_or(char::MAX));
        statistics.upper_bound = Some(upper.into());
    }
    statistics
}

/// Adds `more` to `total`. What either lacks is unknown of the two. `scale` is that of a decimal column.
pub(super) fn merge(total: &mut ColumnStatistics, more: ColumnStatistics, scale: Option<u8>) {
    let has_null = both(total.has_null, more.has_null, |one, other| Some(one || other));
    let (one, other) = (std::mem::take(total), more);
    *total = match (one.number_of_values, other.number_of_values) {
        (Some(0), _) => other,
        (_, Some(0)) => one,
        (count, more_count) => ColumnStatistics {
            number_of_values: both(count, more_count, u64::checked_add),
            integers: both(one.integers, other.integers, |one, other| {
                let (minimum, maximum) = (one.minimum?.min(other.minimum?), one.maximum?.max(other.maximum?));
                let sum = both(one.sum, other.sum, i64::checked_add);
                Some(IntegerStatistics { minimum: Some(minimum), maximum: Some(maximum), sum })
            }),
            doubles: both(one.doubles, other.doubles, |one, other| {
                let ends = of_doubles([one.minimum?, one.maximum?, other.minimum?, other.maximum?].into_iter());
                Some(DoubleStatistics { sum: Some(one.sum? + other.sum?), ..ends })
            }),
            strings: both(one.strings, other.strings, merge_strings),
            booleans: both(one.booleans, other.booleans, |one, other| {
                Some(BucketStatistics { counts: vec![one.counts.first()?.checked_add(*other.counts.first()?)?] })
            }),
            decimals: both(one.decimals, other.decimals, |one, other| {
                let parse = |text: Option<Bytes>| parse_decimal(&text?, 38, scale?);
                let min = parse(one.minimum)?.min(parse(other.minimum)?);
                let max = parse(one.maximum)?.max(parse(other.maximum)?);
                Some(of_decimals((min, max), both(parse(one.sum), parse(other.sum), i128::checked_add), scale?))
            }),
            dates: both(one.dates, other.dates, |one, other| {
                let (minimum, maximum) = (one.minimum?.min(other.minimum?), one.maximum?.max(other.maximum?));
                Some(DateStatistics { minimum: Some(minimum), maximum: Some(maximum) })
            }),
            binaries: both(one.binaries, other.binaries, |one, other| {
                Some(BinaryStatistics { sum: both(one.sum, other.sum, i64::checked_add) })
            }),
            timestamps: both(one.timestamps, other.timestamps, |one, other| {
                let nanos = |millis: i64, nanos: i32| i128::from(millis) * 1_000_000 + i128::from(nanos) - 1;
                let min = |of: &TimestampStatistics| Some(nanos(of.minimum_utc?, of.minimum_nanos.unwrap_or(1)));
                let max =
                    |of: &TimestampStatistics| Some(nanos(of.maximum_utc?, of.maximum_nanos.unwrap_or(1_000_000)));
                Some(of_timestamps((min(&one)?.min(min(&other)?), max(&one)?.max(max(&other)?))))
            }),
            has_null,
        },
    };
    total.has_null = has_null;
}

fn merge_strings(one: StringStatistics, other: StringStatistics) -> Option<StringStatistics> {
    let lower = |of: &StringStatistics| of.minimum.clone().or_else(|| of.lower_bound.clone());
    let upper = |of: &StringStatistics| of.maximum.clone().or_else(|| of.upper_bound.clone());
    let least = if lower(&one)? <= lower(&other)? { &one } else { &other };
    let greatest = if upper(&one)? >= upper(&other)? { &one } else { &other };
    Some(StringStatistics {
        minimum: least.minimum.clone(),
        lower_bound: least.lower_bound.clone(),
        maximum: greatest.maximum.clone(),
        upper_bound: greatest.upper_bound.clone(),
        sum: both(one.sum, other.sum, i64::checked_add),
    })
}

fn both<T>(one: Option<T>, other: Option<T>, combine: impl FnOnce(T, T) -> Option<T>) -> Option<T> {
    combine(one?, other?)
}
