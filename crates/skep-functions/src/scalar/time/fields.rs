//! The parts of a date, timestamp or interval.

use skep_formats::value::{NANOS_PER_DAY, NANOS_PER_SECOND, split_seconds};

use super::days::{civil, day_of, days_since_monday, iso_week};
use crate::kit::*;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["year"], "year(date | interval)", "The year, or an interval's whole years.", 1..=1, |call| {
        match call.hive_type(0) {
            HiveType::IntervalYearMonth => of_interval(call, Int, |months| months / 12),
            _ => of_date(&call, |days| Some(year_of_era(civil(days).0))),
        }
    }),
    Definition::scalar(&["quarter"], "quarter(date)", "The quarter, from 1 to 4.", 1..=1, |call| {
        of_date(&call, |days| Some(civil(days).1.div_ceil(3) as i32))
    }),
    Definition::scalar(
        &["month"],
        "month(date | interval)",
        "The month from 1 to 12, or an interval's months.",
        1..=1,
        |call| match call.hive_type(0) {
            HiveType::IntervalYearMonth => of_interval(call, Int, |months| months % 12),
            _ => of_date(&call, |days| Some(civil(days).1 as i32)),
        },
    ),
    Definition::scalar(
        &["day", "dayofmonth"],
        "day(date | interval)",
        "The day of the month, or an interval's days.",
        1..=1,
        |call| match call.hive_type(0) {
            HiveType::IntervalDayTime => of_interval(call, Decimal, |nanos| (nanos / NANOS_PER_DAY) as i32),
            _ => of_date(&call, |days| Some(civil(days).2 as i32)),
        },
    ),
    Definition::scalar(
        &["dayofweek"],
        "dayofweek(date)",
        "The day of the week, from 1 for Sunday to 7.",
        1..=1,
        |call| {
            // Alone among its kin, it reads a number as text.
            let call = if call.hive_type(0).is_numeric() { call.cast_all(&HiveType::String)? } else { call };
            of_date(&call, |days| Some((days_since_monday(days) + 1) % 7 + 1))
        },
    ),
    Definition::scalar(
        &["weekofyear"],
        "weekofyear(date)",
        "The ISO 8601 week, which starts on Monday.",
        1..=1,
        |call| of_date(&call, |days| Some(iso_week(days)?.1)),
    ),
    Definition::scalar(&["hour"], "hour(timestamp | interval)", "The hour, from 0 to 23.", 1..=1, of_clock::<3600, 24>),
    Definition::scalar(
        &["minute"],
        "minute(timestamp | interval)",
        "The minute, from 0 to 59.",
        1..=1,
        of_clock::<60, 60>,
    ),
    Definition::scalar(
        &["second"],
        "second(timestamp | interval)",
        "The whole second, from 0 to 59.",
        1..=1,
        of_clock::<1, 60>,
    ),
    Definition::scalar(&["to_date"], "to_date(timestamp | str)", "The date, without the time of day.", 1..=1, |call| {
        Ok(TypedExpr::new(call.input(0, Date)?, HiveType::Date))
    }),
];

/// The year 0 is 1 BC.
#[inline]
fn year_of_era(year: i32) -> i32 {
    if year > 0 { year } else { 1 - year }
}

fn of_date(call: &Call, field: impl Fn(i32) -> Option<i32> + Send + Sync + 'static) -> Result<TypedExpr> {
    match call.hive_type(0) {
        HiveType::Timestamp => call.map(Timestamp, HiveType::Int, move |nanos| field(day_of(nanos))),
        _ => call.map(Date, HiveType::Int, field),
    }
}

/// The field that counts units of `SECONDS`, of which the next larger unit has `COUNT`.
fn of_clock<const SECONDS: i64, const COUNT: i64>(call: Call) -> Result<TypedExpr> {
    if *call.hive_type(0) == HiveType::IntervalDayTime {
        return of_interval(call, Decimal, |nanos| ((nanos / NANOS_PER_SECOND) as i64 / SECONDS % COUNT) as i32);
    }
    call.map(Timestamp, HiveType::Int, |nanos| {
        Some((split_seconds(nanos).0.rem_euclid(SECONDS * COUNT) / SECONDS) as i32)
    })
}

/// `carrier` reads the interval as it is stored.
fn of_interval<I: Input>(
    call: Call,
    carrier: I,
    field: impl Fn(I::Value<'_>) -> i32 + Send + Sync + 'static,
) -> Result<TypedExpr> {
    call.into_kernel(HiveType::Int, move |batch| batch.map(carrier, |value| Some(field(value))))
}
