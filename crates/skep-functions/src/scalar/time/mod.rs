//! Functions on dates, timestamps and intervals.

mod arithmetic;
mod epoch;
mod fields;
mod sql_format;

pub(super) use arithmetic::DEFINITIONS as ARITHMETIC;
pub(super) use epoch::DEFINITIONS as EPOCH;
pub(super) use fields::DEFINITIONS as FIELDS;
use skep_formats::value::{civil_from_days, days_from_civil};
pub use sql_format::cast_format;

/// From 0 for Monday to 6 for Sunday.
#[inline]
fn days_since_monday(days: i32) -> i32 {
    (i64::from(days) + 3).rem_euclid(7) as i32
}

/// The ISO 8601 year and week: those of the week's Thursday.
#[inline]
fn iso_week(days: i32) -> Option<(i32, i32)> {
    let thursday = days.checked_add(3 - days_since_monday(days))?;
    let (year, ..) = civil_from_days(thursday);
    Some((year, (thursday - days_from_civil(year, 1, 1)?) / 7 + 1))
}

/// The first day of the month, quarter or year, given its length in months.
#[inline]
fn start_of_period(days: i32, months: u32) -> Option<i32> {
    let (year, month, day) = civil_from_days(days);
    if months == 1 { days.checked_sub(day as i32 - 1) } else { days_from_civil(year, month - (month - 1) % months, 1) }
}
