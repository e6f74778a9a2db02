//! A timestamp to text.

use skep_formats::value::{civil_from_days, days_from_civil, split_timestamp};

use super::{Field, Item, Pattern, Token};
use crate::scalar::math::digits::write_display;
use crate::scalar::time::days::{days_since_monday, iso_week};

impl Pattern {
    pub(super) fn write(&self, nanos: i128, out: &mut String) -> Option<()> {
        let (days, time) = split_timestamp(nanos);
        for item in &self.items {
            match item {
                Item::Separators(text) | Item::Text(text) => out.push_str(text),
                Item::Token(token) => token.write(value(token.field, days, time)?, out),
            }
        }
        Some(())
    }
}

fn value(field: Field, days: i32, time: i64) -> Option<u32> {
    let ((year, month, day), seconds) = (civil_from_days(days), (time / 1_000_000_000) as u32);
    let day_of_year = || Some((days - days_from_civil(year, 1, 1)?) as u32 + 1);
    Some(match field {
        Field::Year | Field::RoundedYear => year.unsigned_abs(),
        Field::Month => month,
        Field::Day => day,
        Field::DayOfYear => day_of_year()?,
        Field::Hour => seconds / 3600,
        Field::ClockHour => (seconds / 3600 + 11) % 12 + 1,
        Field::Meridiem => seconds / 43_200,
        Field::Minute => seconds / 60 % 60,
        Field::Second => seconds % 60,
        Field::SecondOfDay => seconds,
        Field::Fraction => (time % 1_000_000_000) as u32,
        Field::Weekday => (days_since_monday(days) as u32 + 1) % 7 + 1,
        Field::Quarter => month.div_ceil(3),
        Field::AlignedWeek => day_of_year()?.div_ceil(7),
        Field::AlignedWeekOfMonth => day.div_ceil(7),
        Field::IsoYear => iso_week(days)?.0.unsigned_abs(),
        Field::IsoWeek => iso_week(days)?.1 as u32,
        Field::IsoWeekday => days_since_monday(days) as u32 + 1,
        Field::ZoneHour | Field::ZoneMinute => return None,
    })
}

impl Token {
    fn write(&self, mut value: u32, out: &mut String) {
        let (start, width) = (out.len(), if self.unpadded { 0 } else { self.width });
        let is_capital = |position: usize| self.spelling.as_bytes()[position].is_ascii_uppercase();
        match (self.field, self.names()) {
            (Field::Meridiem, _) => out.push_str([["AM", "PM"], ["A.M.", "P.M."]][self.width / 4][value as usize]),
            (_, Some(names)) => {
                write_display(format_args!("{:width$.*}", self.width, names[value as usize - 1]), out);
                if is_capital(1) {
                    out[start..].make_ascii_uppercase();
                }
            }
            (Field::Fraction, _) if self.spelling.len() == 2 => {
                write_display(format_args!("{value:09}"), out);
                return out.truncate(out.trim_end_matches('0').len().max(start + 1));
            }
            (field, None) => {
                value /= if field == Field::Fraction { 10_u32.pow(9 - self.width as u32) } else { 1 };
                write_display(format_args!("{:0width$}", value % 10_u32.pow(self.width as u32)), out);
            }
        }
        if !is_capital(0) {
            out[start..].make_ascii_lowercase();
        }
    }
}
