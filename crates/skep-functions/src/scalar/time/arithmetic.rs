//! Moving, rounding and subtracting dates.

use skep_formats::java::{DatePattern, WEEKDAY_NAMES};
use skep_formats::value::{
    NANOS_PER_SECOND, Zone, days_from_civil, days_in_month, join_timestamp, split_seconds, split_timestamp,
};

use super::days::{civil, date_texts, day_of, days_since_monday, start_of_period};
use crate::kit::*;
use crate::scalar::arguments::{Count, Text, failed, require};
use crate::scalar::math::{round_double, truncate_number};

macro_rules! floor {
    ($unit:literal, $floor:expr) => {
        Definition::scalar(
            &[concat!("floor_", $unit)],
            concat!("floor_", $unit, "(timestamp)"),
            concat!("The start of the timestamp's ", $unit, "."),
            1..=1,
            |call| floor(&call, $floor),
        )
    };
}

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["date_add"], "date_add(date, days)", "The date this many days later.", 2..=2, |call| {
        call.map((Date, Count), HiveType::Date, |(date, days)| Some(date.wrapping_add(days)))
    }),
    Definition::scalar(&["date_sub"], "date_sub(date, days)", "The date this many days earlier.", 2..=2, |call| {
        call.map((Date, Count), HiveType::Date, |(date, days)| Some(date.wrapping_sub(days)))
    }),
    Definition::scalar(
        &["datediff"],
        "datediff(end, start)",
        "The days from start to end, whatever their times of day.",
        2..=2,
        |call| call.map((Date, Date), HiveType::Int, |(end, start)| Some(end.wrapping_sub(start))),
    ),
    Definition::scalar(
        &["add_months"],
        "add_months(date, months[, pattern])",
        "The date this many months later, as text. The last day of a month stays the last.",
        2..=3,
        add_months,
    ),
    Definition::scalar(
        &["months_between"],
        "months_between(end, start[, round])",
        "The months from start to end, with a fraction in 31sts that is rounded to 8 decimals unless round is false.",
        2..=3,
        |call| {
            let call = call.with_default(2, TypedExpr::boolean(true));
            require(&call, 2, "a boolean", |given| *given == HiveType::Boolean)?;
            call.map((Timestamp, Timestamp, Bool), HiveType::Double, |(end, start, rounds)| {
                Some(months_between(end, start))
                    .map(|months| if rounds { round_double::<false>(months, 8) } else { months })
            })
        },
    ),
    Definition::scalar(&["last_day"], "last_day(date)", "The last day of the date's month, as text.", 1..=1, |call| {
        as_text(
            &call,
            call.map(Date, HiveType::Date, |days| {
                let (year, month, day) = civil(days);
                days.checked_add((days_in_month(year, month) - day) as i32)
            }),
        )
    }),
    Definition::scalar(
        &["next_day"],
        "next_day(date, weekday)",
        "The first later date that falls on a weekday such as 'TU', 'Tue' or 'Tuesday', as text.",
        2..=2,
        |call| as_text(&call, call.map((Date, Text), HiveType::Date, |(days, name)| next_day(days, name))),
    ),
    Definition::scalar(
        &["trunc"],
        "trunc(date, unit) or trunc(x[, d])",
        "The first day of the date's 'MONTH', 'QUARTER' or 'YEAR' as text, or a number cut to d decimals.",
        1..=2,
        trunc,
    ),
    floor!("year", |nanos| floor_days(nanos, |days| start_of_period(days, 12))),
    floor!("quarter", |nanos| floor_days(nanos, |days| start_of_period(days, 3))),
    floor!("month", |nanos| floor_days(nanos, |days| start_of_period(days, 1))),
    floor!("week", |nanos| floor_days(nanos, |days| days.checked_sub(days_since_monday(days)))),
    floor!("day", floor_seconds::<86_400>),
    floor!("hour", floor_seconds::<3600>),
    floor!("minute", floor_seconds::<60>),
    floor!("second", floor_seconds::<1>),
    Definition::scalar(
        &["tumbling_window"],
        "tumbling_window(timestamp, interval[, origin])",
        "The start of the timestamp's window, when windows of this length follow each other from origin or 1970.",
        2..=3,
        tumbling_window,
    ),
    Definition::scalar(
        &["datetime_legacy_hybrid_calendar"],
        "datetime_legacy_hybrid_calendar(date | timestamp)",
        "Renames a day before 15 October 1582 as the Julian calendar does, which older Hive versions used.",
        1..=1,
        |call| match call.hive_type(0) {
            HiveType::Timestamp => call.map(Timestamp, HiveType::Timestamp, |nanos| {
                let (days, time) = split_timestamp(nanos);
                Some(join_timestamp(julian_name(days)?, time))
            }),
            _ => call.map(Date, HiveType::Date, julian_name),
        },
    ),
];

fn as_text(call: &Call, date: Result<TypedExpr>) -> Result<TypedExpr> {
    call.kernel(HiveType::String, vec![date?.expr], |batch| date_texts(batch.stored(0)))
}

fn add_months(call: Call) -> Result<TypedExpr> {
    let pattern = if call.len() == 3 { call.constant_string(2)? } else { None };
    let Some(pattern) = pattern else {
        return as_text(&call, call.map((Date, Count), HiveType::Date, |(days, months)| months_later(days, months)));
    };
    let pattern = DatePattern::legacy(&pattern).map_err(|error| call.invalid(error.to_string()))?;
    call.map_text((Timestamp, Count), HiveType::String, move |(nanos, months), out| {
        let (days, time) = split_timestamp(nanos);
        pattern.format(join_timestamp(months_later(days, months)?, time), Zone::UTC, out);
        Some(())
    })
}

#[inline]
fn months_later(days: i32, months: i32) -> Option<i32> {
    let (year, month, day) = civil(days);
    let count = (year * 12 + month as i32 - 1).checked_add(months)?;
    let (new_year, new_month) = (count.div_euclid(12), count.rem_euclid(12) as u32 + 1);
    let last = days_in_month(new_year, new_month);
    days_from_civil(new_year, new_month, if day == days_in_month(year, month) { last } else { day.min(last) })
}

fn months_between(end: i128, start: i128) -> f64 {
    struct Point {
        months: i32,
        day: u32,
        ends_month: bool,
        seconds: i64,
    }
    let [end, start] = [end, start].map(|nanos| {
        let (days, time) = split_timestamp(nanos);
        let (year, month, day) = civil(days);
        let seconds = i64::from(day) * 86_400 + time / NANOS_PER_SECOND as i64;
        Point { months: year * 12 + month as i32, day, ends_month: day == days_in_month(year, month), seconds }
    });
    let is_whole = end.day == start.day || (end.ends_month && start.ends_month);
    let fraction = if is_whole { 0.0 } else { (end.seconds - start.seconds) as f64 / (31.0 * 86_400.0) };
    f64::from(end.months - start.months) + fraction
}

fn next_day(days: i32, name: &str) -> Option<i32> {
    let is_named =
        |full: &&str| name.eq_ignore_ascii_case(if matches!(name.len(), 2 | 3) { &full[..name.len()] } else { full });
    let weekday = WEEKDAY_NAMES.iter().position(is_named)? as i32;
    days.checked_add((weekday + 6 - days_since_monday(days)) % 7 + 1)
}

fn trunc(call: Call) -> Result<TypedExpr> {
    if call.len() == 1 || call.hive_type(0).is_numeric() || call.hive_type(1).is_numeric() {
        require(&call, 0, "a number", HiveType::is_numeric)?;
        return truncate_number(&call.with_default(1, TypedExpr::int(0)));
    }
    as_text(
        &call,
        call.map((Date, Text), HiveType::Date, |(days, unit)| match unit {
            "MONTH" | "MON" | "MM" => start_of_period(days, 1),
            "QUARTER" | "Q" => start_of_period(days, 3),
            "YEAR" | "YYYY" | "YY" => start_of_period(days, 12),
            _ => None,
        }),
    )
}

fn floor(call: &Call, floor: impl Fn(i128) -> Option<i128> + Send + Sync + 'static) -> Result<TypedExpr> {
    if *call.hive_type(0) != HiveType::TimestampLocalTz {
        return call.map(Timestamp, HiveType::Timestamp, floor);
    }
    let zone = call.context().time_zone();
    call.map(Timestamp, HiveType::TimestampLocalTz, move |wall_clock| Some(zone.to_utc(floor(wall_clock)?)))
}

#[inline]
fn floor_days(nanos: i128, first_day: impl Fn(i32) -> Option<i32>) -> Option<i128> {
    Some(join_timestamp(first_day(day_of(nanos))?, 0))
}

#[inline]
fn floor_seconds<const UNIT: i64>(nanos: i128) -> Option<i128> {
    let (seconds, _) = split_seconds(nanos);
    Some(i128::from(seconds - seconds.rem_euclid(UNIT)) * NANOS_PER_SECOND)
}

fn tumbling_window(call: Call) -> Result<TypedExpr> {
    let call = call.with_default(2, TypedExpr::timestamp("1970-01-01 00:00:00")?);
    require(&call, 1, "a day-time interval", |given| *given == HiveType::IntervalDayTime)?;
    let args = vec![call.input(0, Timestamp)?, call.convert(1, &HiveType::IntervalDayTime)?, call.input(2, Timestamp)?];
    call.kernel(HiveType::Timestamp, args, |batch| {
        batch.try_map((Timestamp, Decimal, Timestamp), |(nanos, length, origin)| match length {
            1.. => Ok(Some(nanos - (nanos - origin).rem_euclid(length))),
            _ => Err(failed("tumbling_window", "the interval must be positive")),
        })
    })
}

/// The Gregorian day that has the year, month and day which the hybrid calendar gives this one.
fn julian_name(days: i32) -> Option<i32> {
    let (year, month, day) = crate::hybrid_calendar::civil(days);
    days_from_civil(year, month, 1)?.checked_add(day as i32 - 1)
}
