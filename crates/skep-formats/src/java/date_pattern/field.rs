//! The numbers that pattern letters stand for.

use super::{NANOS_PER_DAY, NANOS_PER_SECOND};
use crate::value::{civil_from_days, days_from_civil};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Era,
    Year,
    YearOfEra,
    Quarter,
    Month,
    Day,
    DayOfYear,
    ModifiedJulianDay,
    /// From 1 for Monday.
    Weekday,
    /// From 1 for Sunday, which starts the American week.
    LocalWeekday,
    /// From 1 for the weekday that the month starts on.
    AlignedWeekday,
    /// From 1 for the first seven days of the month.
    AlignedWeek,
    WeekYear,
    WeekOfYear,
    WeekOfMonth,
    HalfDay,
    /// From 1 for midnight, through the parts of the day that English names.
    DayPeriod,
    Hour,
    HourFromOne,
    HourOfHalfDay,
    ClockHour,
    Minute,
    Second,
    Milli,
    Nano,
    MilliOfDay,
    NanoOfDay,
}

/// The months in English.
#[rustfmt::skip]
pub const MONTH_NAMES: [&str; 12] = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
];
/// The days of the week in English, from Monday on.
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

pub(super) const MODIFIED_JULIAN_DAY_OF_1970: i64 = 40_587;

/// A wall-clock time with its calendar date worked out.
pub(super) struct Moment {
    days: i32,
    date: (i32, u32, u32),
    time: i64,
}

impl Moment {
    #[inline]
    pub(super) fn new(days: i32, time: i64) -> Self {
        Self { days, date: civil_from_days(days), time }
    }

    #[inline]
    pub(super) fn get(&self, field: Field) -> i64 {
        let (year, month, day) = self.date;
        let seconds = || (self.time as u64 / NANOS_PER_SECOND as u64) as u32;
        match field {
            Field::Era => (year > 0).into(),
            Field::Year => year.into(),
            Field::YearOfEra => if year > 0 { year } else { 1 - year }.into(),
            Field::Quarter => month.div_ceil(3).into(),
            Field::Month => month.into(),
            Field::Day => day.into(),
            Field::HalfDay => self.time / (NANOS_PER_DAY / 2),
            Field::DayPeriod => match seconds() / 60 {
                0 => 1,
                720 => 3,
                360..720 => 2,
                721..1080 => 4,
                1080..1260 => 5,
                _ => 6,
            },
            Field::Hour => (seconds() / 3600).into(),
            Field::HourFromOne => ((seconds() / 3600 + 23) % 24 + 1).into(),
            Field::HourOfHalfDay => (seconds() / 3600 % 12).into(),
            Field::ClockHour => ((seconds() / 3600 + 11) % 12 + 1).into(),
            Field::Minute => (seconds() / 60 % 60).into(),
            Field::Second => (seconds() % 60).into(),
            Field::Milli => self.time / 1_000_000 % 1000,
            Field::Nano => self.time % NANOS_PER_SECOND,
            Field::MilliOfDay => self.time / 1_000_000,
            Field::NanoOfDay => self.time,
            _ => self.get_counted(field),
        }
    }

    /// The fields that count days and weeks. Weeks start on Sunday, and the first is the one that holds day 1.
    fn get_counted(&self, field: Field) -> i64 {
        let (days, day) = (i64::from(self.days), i64::from(self.date.2));
        let local_weekday = days_since_sunday(days) + 1;
        let saturday = days + 7 - local_weekday;
        let week_year = || civil_from_days(saturday as i32).0;
        match field {
            Field::DayOfYear => days - new_year(self.date.0) + 1,
            Field::ModifiedJulianDay => days + MODIFIED_JULIAN_DAY_OF_1970,
            Field::Weekday => days_since_sunday(days - 1) + 1,
            Field::AlignedWeekday => (day - 1) % 7 + 1,
            Field::AlignedWeek => (day + 6) / 7,
            Field::WeekYear => week_year().into(),
            Field::WeekOfYear => (saturday - new_year(week_year())) / 7 + 1,
            Field::WeekOfMonth => (day + 6 - local_weekday) / 7 + 1,
            _ => local_weekday,
        }
    }
}

pub(super) fn new_year(year: i32) -> i64 {
    days_from_civil(year, 1, 1).unwrap_or(i32::MIN).into()
}

pub(super) fn days_since_sunday(days: i64) -> i64 {
    (days + 4).rem_euclid(7)
}

impl Field {
    pub(super) const COUNT: usize = Self::NanoOfDay as usize + 1;

    /// The value that the first of the field's names stands for.
    pub(super) fn first_named_value(self) -> i64 {
        (!matches!(self, Self::Era | Self::HalfDay)).into()
    }

    /// The short, full or narrow names, for a run of 3 or fewer, 4 or 5 letters.
    pub(super) fn names(self, letters: usize) -> Option<&'static [&'static str]> {
        Some(match (self, letters.max(3)) {
            (Self::Era, 3) => &["BC", "AD"],
            (Self::Era, 4) => &["Before Christ", "Anno Domini"],
            (Self::Era, 5) => &["B", "A"],
            (Self::Quarter, 3) => &["Q1", "Q2", "Q3", "Q4"],
            (Self::Quarter, 4) => &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"],
            (Self::Quarter, 5) => &["1", "2", "3", "4"],
            (Self::Month, 3) => &["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
            (Self::Month, 4) => &MONTH_NAMES,
            (Self::Month, 5) => &["J", "F", "M", "A", "M", "J", "J", "A", "S", "O", "N", "D"],
            (Self::Weekday, 3) => &["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
            (Self::Weekday, 4) => &WEEKDAY_NAMES,
            (Self::Weekday, 5) => &["M", "T", "W", "T", "F", "S", "S"],
            (Self::DayPeriod, 3 | 4) => {
                &["midnight", "in the morning", "noon", "in the afternoon", "in the evening", "at night"]
            }
            (Self::HalfDay, 3) if letters == 1 => &["AM", "PM"],
            _ => return None,
        })
    }
}
