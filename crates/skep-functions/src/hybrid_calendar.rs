//! The calendar of `java.util.GregorianCalendar`: Julian before 15 October 1582. A few of Hive's operations go through it.

use skep_formats::value::{civil_from_days, days_from_civil, days_in_month};

const FIRST_GREGORIAN_DAY: i32 = -141_427;
const CUTOVER_YEAR: i32 = 1582;
const JULIAN_MARCH_OF_YEAR_ZERO: i64 = -719_470;

/// The year, month and day of a count of days since 1970.
#[inline]
pub(crate) fn civil(days: i32) -> (i32, u32, u32) {
    if days >= FIRST_GREGORIAN_DAY {
        return civil_from_days(days);
    }
    let quarters = 4 * (i64::from(days) - JULIAN_MARCH_OF_YEAR_ZERO) + 3;
    let (year, since_march) = (quarters.div_euclid(1461) as i32, quarters.rem_euclid(1461) as u32 / 4);
    let months = (5 * since_march + 2) / 153;
    (year + i32::from(months >= 10), (months + 2) % 12 + 1, since_march - (153 * months + 2) / 5 + 1)
}

/// The days since 1970. A day that the month lacks runs over into the next.
#[inline]
pub(crate) fn days((year, month, day): (i32, u32, u32)) -> Option<i32> {
    let gregorian = days_from_civil(year, month, 1)?.checked_add(day as i32 - 1)?;
    if gregorian >= FIRST_GREGORIAN_DAY {
        return Some(gregorian);
    }
    let (year, months) = (i64::from(year) - i64::from(month < 3), (month + 9) % 12);
    let since_march = i64::from((153 * months + 2) / 5 + day - 1);
    (JULIAN_MARCH_OF_YEAR_ZERO + (1461 * year).div_euclid(4) + since_march).try_into().ok()
}

/// A day that the new month lacks becomes its last, though not in the year of the change.
pub(crate) fn add_months(start: i32, months: i64) -> Option<i32> {
    let (year, month, day) = civil(start);
    let months = i64::from(year) * 12 + i64::from(month - 1) + months;
    let (year, month) = (i32::try_from(months.div_euclid(12)).ok()?, months.rem_euclid(12) as u32 + 1);
    let last = match year {
        CUTOVER_YEAR => 31,
        // The Julian calendar treats each year as the Gregorian does one of the years 4 to 7.
        ..CUTOVER_YEAR => days_in_month(4 + year.rem_euclid(4), month),
        _ => days_in_month(year, month),
    };
    days((year, month, day.min(last)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_day_has_one_name() {
        assert_eq!(civil(FIRST_GREGORIAN_DAY - 1), (1582, 10, 4));
        assert!((-722_000..-717_000).chain(-175_000..-140_000).all(|day| days(civil(day)) == Some(day)));
    }
}
