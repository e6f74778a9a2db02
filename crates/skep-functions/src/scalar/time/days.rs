//! Day counts to dates and to text, by the shortest way for the dates that tables mostly hold.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use datafusion::arrow::datatypes::Date32Type;
use skep_formats::value::{NANOS_PER_DAY, civil_from_days, days_from_civil, write_date};

use crate::Result;
use crate::scalar::columns::build_text;

/// From 1901 to 2099 every fourth year is a leap year, so one table of four years serves them all.
const DAYS_FROM_1901: i32 = 25_202;
const REGULAR_DAYS: u32 = 72_684;
const CYCLE_DAYS: u32 = 1461;

/// The year in the cycle, the month and the day.
static CYCLE: [[u8; 4]; CYCLE_DAYS as usize] = {
    let (mut cycle, mut index, [mut year, mut month, mut day]) = ([[0; 4]; CYCLE_DAYS as usize], 0, [0, 1, 1]);
    while index < cycle.len() {
        cycle[index] = [year, month, day, 0];
        let length = [31, 28 + year / 3, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month as usize - 1];
        [year, month, day] = if day < length { [year, month, day + 1] } else { [year + month / 12, month % 12 + 1, 1] };
        index += 1;
    }
    cycle
};

/// The year, month and day.
#[inline]
pub(super) fn civil(days: i32) -> (i32, u32, u32) {
    let since_1901 = days.wrapping_add(DAYS_FROM_1901).cast_unsigned();
    if since_1901 >= REGULAR_DAYS {
        return civil_from_days(days);
    }
    let [year, month, day, _] = CYCLE[(since_1901 % CYCLE_DAYS) as usize];
    (1901 + 4 * (since_1901 / CYCLE_DAYS) as i32 + i32::from(year), month.into(), day.into())
}

/// A timestamp's day.
#[inline]
pub(super) fn day_of(nanos: i128) -> i32 {
    // A day is a multiple of 2^16 nanoseconds, and what is left of a timestamp fits 64 bits.
    ((nanos >> 16) as i64).div_euclid((NANOS_PER_DAY >> 16) as i64) as i32
}

/// From 0 for Monday to 6 for Sunday.
#[inline]
pub(super) fn days_since_monday(days: i32) -> i32 {
    (i64::from(days) + 3).rem_euclid(7) as i32
}

/// The ISO 8601 year and week: those of the week's Thursday.
#[inline]
pub(super) fn iso_week(days: i32) -> Option<(i32, i32)> {
    let thursday = days.checked_add(3 - days_since_monday(days))?;
    let (year, ..) = civil(thursday);
    Some((year, (thursday - days_from_civil(year, 1, 1)?) / 7 + 1))
}

/// The first day of the month, quarter or year, given its length in months.
#[inline]
pub(super) fn start_of_period(days: i32, months: u32) -> Option<i32> {
    let (year, month, day) = civil(days);
    if months == 1 { days.checked_sub(day as i32 - 1) } else { days_from_civil(year, month - (month - 1) % months, 1) }
}

/// Dates as text. With a year of four digits that fits in a view, and is put together there.
pub(super) fn date_texts(dates: &ArrayRef) -> Result<ArrayRef> {
    let days = dates.as_primitive::<Date32Type>().values();
    if !days.iter().all(|day| (-719_162..=2_932_896).contains(day)) {
        let mut bytes = Vec::new();
        return build_text(days.len(), |row, out| {
            write_date(&mut bytes, days[row]);
            out.extend(bytes.drain(..).map(char::from));
            Ok(dates.is_valid(row).then_some(()))
        });
    }
    let pair = |number: u32| u128::from((number / 10) | ((number % 10) << 8));
    let views = days.iter().map(|&days| {
        let (year, month, day) = civil(days);
        let digits = pair(year as u32 / 100) | pair(year as u32 % 100) << 16 | pair(month) << 40 | pair(day) << 64;
        u128::from_le_bytes(*b"\x0A\0\0\x000000-00-00\0\0") | digits << 32
    });
    // SAFETY: each view holds ten ASCII bytes inline.
    Ok(Arc::new(unsafe { StringViewArray::new_unchecked(views.collect(), Vec::new(), dates.nulls().cloned()) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_the_calendar() {
        assert!((-26_000..48_500).all(|days| civil(days) == civil_from_days(days)));
    }
}
