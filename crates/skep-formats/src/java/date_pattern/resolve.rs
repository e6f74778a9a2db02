//! From the fields that a text gave to one date and time.

use std::ops::RangeInclusive;

use super::field::{MODIFIED_JULIAN_DAY_OF_1970, Moment, days_since_sunday, new_year};
use super::{Field, NANOS_PER_DAY, NANOS_PER_SECOND, ParsedDateTime};
use crate::value::{Zone, days_from_civil, days_in_month};

/// Far past Hive's years, and within what a day count holds.
const YEARS: RangeInclusive<i64> = -5_000_000..=5_000_000;

/// The fields that may be given beside those that settle the date, and must then agree with it.
const CROSS_CHECKED: [Field; 10] = [
    Field::Quarter,
    Field::Month,
    Field::Day,
    Field::DayOfYear,
    Field::Weekday,
    Field::LocalWeekday,
    Field::AlignedWeekday,
    Field::WeekYear,
    Field::WeekOfYear,
    Field::WeekOfMonth,
];

#[derive(Clone, Default)]
pub(super) struct Fields {
    values: [i64; Field::COUNT],
    /// A bit for each field that is given and not used up.
    given: u32,
    pub offset: Option<i32>,
    pub zone: Option<Zone>,
}

impl Fields {
    /// Fails if the field already has another value.
    #[inline]
    pub(super) fn set(&mut self, field: Field, value: i64) -> Option<()> {
        let agrees = self.get(field).is_none_or(|known| known == value);
        self.values[field as usize] = value;
        self.given |= 1 << field as u32;
        agrees.then_some(())
    }

    #[inline]
    fn get(&self, field: Field) -> Option<i64> {
        (self.given >> field as u32 & 1 == 1).then(|| self.values[field as usize])
    }

    #[inline]
    fn take(&mut self, field: Field) -> Option<i64> {
        self.get(field).inspect(|_| self.given &= !(1 << field as u32))
    }

    pub(super) fn resolve(mut self) -> Option<ParsedDateTime> {
        let mut days = self.days()?;
        let mut time = self.time()?;
        if self.given != 0 {
            let moment = Moment::new(days, 0);
            let agrees = |&field| self.get(field).is_none_or(|value| value == moment.get(field));
            CROSS_CHECKED.iter().all(agrees).then_some(())?;
        }
        if time == Some(NANOS_PER_DAY) {
            (days, time) = (days + 1, Some(0));
        }
        Some(ParsedDateTime { days, time, offset: self.offset, zone: self.zone })
    }

    fn days(&mut self) -> Option<i32> {
        if let Some(julian) = self.take(Field::ModifiedJulianDay) {
            return within(julian, -1 << 30..=1 << 30).map(|day| (day - MODIFIED_JULIAN_DAY_OF_1970) as i32);
        }
        if let Some(year) = self.take(Field::YearOfEra) {
            let year = within(year, 1..=*YEARS.end())?;
            let before_christ = self.take(Field::Era) == Some(0);
            self.set(Field::Year, if before_christ { 1 - year } else { year })?;
        }
        let Some(year) = self.take(Field::Year) else { return self.days_by_week() };
        let year = within(year, YEARS)? as i32;
        if self.get(Field::Month).is_some() && self.get(Field::Day).is_some() {
            let month = within(self.take(Field::Month)?, 1..=12)? as u32;
            let day = within(self.take(Field::Day)?, 1..=31)? as u32;
            return days_from_civil(year, month, day.min(days_in_month(year, month)));
        }
        match self.get(Field::DayOfYear) {
            Some(day) => Some((new_year(year) + within(day, 1..=366)? - 1) as i32),
            None => self.days_by_week(),
        }
    }

    fn days_by_week(&mut self) -> Option<i32> {
        let weekday = self.get(Field::LocalWeekday).or(self.get(Field::Weekday).map(|day| day % 7 + 1))?;
        let new_year = new_year(within(self.get(Field::WeekYear)?, YEARS)? as i32);
        let first_sunday = new_year - days_since_sunday(new_year);
        Some((first_sunday + 7 * (self.get(Field::WeekOfYear)? - 1) + weekday - 1) as i32)
    }

    /// `None` for a field out of range, and `Some(None)` if the fields settle no time.
    fn time(&mut self) -> Option<Option<i64>> {
        if let Some(nanos) = self.take(Field::NanoOfDay) {
            return within(nanos, 0..=NANOS_PER_DAY - 1).map(Some);
        }
        if let Some(millis) = self.take(Field::MilliOfDay) {
            return within(millis, 0..=86_399_999).map(|millis| Some(millis * 1_000_000));
        }
        self.merge_hours()?;
        let parts = [Field::Hour, Field::Minute, Field::Second, Field::Nano].map(|field| self.take(field));
        let [hour, minute, second, nano] = parts.map(|part| part.unwrap_or(0));
        let seconds = within(hour, 0..=24)? * 3600 + within(minute, 0..=59)? * 60 + within(second, 0..=59)?;
        let time = within(seconds * NANOS_PER_SECOND + within(nano, 0..=NANOS_PER_SECOND - 1)?, 0..=NANOS_PER_DAY)?;
        Some(matches!(parts, [Some(_), Some(_), Some(_), _] | [Some(_), _, None, None]).then_some(time))
    }

    fn merge_hours(&mut self) -> Option<()> {
        if let Some(hour) = self.take(Field::HourFromOne) {
            self.set(Field::Hour, within(hour, 0..=24)? % 24)?;
        }
        if let Some(hour) = self.take(Field::ClockHour) {
            self.set(Field::HourOfHalfDay, within(hour, 0..=12)? % 12)?;
        }
        match (self.take(Field::HalfDay), self.take(Field::HourOfHalfDay), self.get(Field::Hour)) {
            (Some(half), Some(hour), _) => self.set(Field::Hour, half * 12 + within(hour, 0..=11)?),
            (Some(half), None, Some(hour)) => (half == hour % 24 / 12).then_some(()),
            _ => Some(()),
        }
    }
}

#[inline]
fn within(value: i64, range: RangeInclusive<i64>) -> Option<i64> {
    range.contains(&value).then_some(value)
}
