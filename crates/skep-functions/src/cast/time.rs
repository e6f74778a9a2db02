//! Conversions among dates and timestamps, and between those and numbers.

use datafusion::arrow::array::{ArrayRef, new_null_array};
use skep_formats::carrier::arrow_type;
use skep_formats::value::{NANOS_PER_SECOND, POWERS_OF_TEN, join_timestamp, split_seconds, split_timestamp};

use super::Converter;
use crate::kit::*;

/// A timestamp's carrier read as a number: seconds, with nine digits after the point.
const SECONDS: HiveType = HiveType::Decimal { precision: 21, scale: 9 };

/// The timestamp, if its carrier holds it.
#[inline]
pub(crate) fn timestamp_in_range(nanos: i128) -> Option<i128> {
    (nanos.abs() < POWERS_OF_TEN[21]).then_some(nanos)
}

/// The seconds since 1970 of a timestamp in UTC, rounded as Hive rounds them.
pub(crate) fn seconds_as_double(nanos: i128) -> f64 {
    let (whole, fraction) = split_seconds(nanos);
    whole as f64 + f64::from(fraction) / 1e9
}

pub(super) fn convert(converter: Converter, values: &Batch, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
    use HiveType::{Date as DATE, Timestamp as TIMESTAMP, TimestampLocalTz as INSTANT};
    let zone = converter.zone;
    let midnight = |days| timestamp_in_range(join_timestamp(days, 0));
    match (from, to) {
        (DATE, TIMESTAMP) => values.map(Date, midnight),
        (DATE, INSTANT) => values.map(Date, |days| timestamp_in_range(zone.to_utc(midnight(days)?))),
        (TIMESTAMP, DATE) => values.map(Timestamp, |at| Some(split_timestamp(at).0)),
        (TIMESTAMP, INSTANT) => values.map(Timestamp, |at| timestamp_in_range(zone.to_utc(at))),
        (INSTANT, DATE) => values.map(Timestamp, |at| Some(split_timestamp(zone.to_local(at)).0)),
        (INSTANT, TIMESTAMP) => values.map(Timestamp, |at| timestamp_in_range(zone.to_local(at))),
        (DATE, _) => Ok(new_null_array(values.result_type(), values.rows())),
        (TIMESTAMP, HiveType::Decimal { .. }) => {
            // Hive goes through a double, which keeps microseconds.
            let times = Batch::new([(values.array(0)?, false)], values.rows(), arrow_type(&HiveType::Double));
            converter.convert(&times.map(Timestamp, |at| Some(seconds_as_double(at)))?, &HiveType::Double, to)
        }
        (TIMESTAMP, _) => {
            let whole = |at| if to.is_integer() { i128::from(split_seconds(at).0) * NANOS_PER_SECOND } else { at };
            let instants = Batch::new([(values.array(0)?, false)], values.rows(), arrow_type(&SECONDS));
            converter.convert(&instants.map(Timestamp, |at| Some(whole(zone.to_utc(at))))?, &SECONDS, to)
        }
        (HiveType::Float, _) => {
            converter.convert(&converter.convert(values.stored(0), from, &HiveType::Double)?, &HiveType::Double, to)
        }
        (HiveType::Double | HiveType::Decimal { .. }, _) => converter.convert(values.stored(0), from, &SECONDS),
        _ => {
            let unit = if converter.integers_are_seconds { NANOS_PER_SECOND } else { NANOS_PER_SECOND / 1000 };
            let counts = converter.convert(values.stored(0), from, &HiveType::BigInt)?;
            Batch::new([(counts, false)], values.rows(), values.result_type().clone())
                .map(BigInt, |count| timestamp_in_range(i128::from(count) * unit))
        }
    }
}
