//! Text to a timestamp.

use skep_formats::value::{civil_from_days, days_from_civil, join_timestamp};

use super::Field::{self, *};
use super::{Item, Pattern, SEPARATORS, TOKENS, Token, eat, eat_while};
use crate::scalar::time::days::{days_since_monday, iso_week};

/// The value that the text gave each field.
struct Values([Option<i32>; ZoneMinute as usize + 1]);

impl Pattern {
    pub(super) fn check_for_parsing(&self) -> Result<(), String> {
        let years = self.count(&[Year, RoundedYear]);
        let is_iso = self.has(&[IsoYear, IsoWeek, IsoWeekday]);
        let faults = [
            (self.has(&[Weekday, Quarter, AlignedWeek, AlignedWeekOfMonth]), "D, Q, WW and W cannot be read"),
            (years > 1 || TOKENS.iter().any(|token| self.count(&[token.1]) > 1), "a field is given twice"),
            (is_iso && self.has(&[Year, RoundedYear, Month, Day, DayOfYear]), "ISO and calendar date tokens are mixed"),
            (is_iso && self.count(&[IsoYear, IsoWeek, IsoWeekday]) < 3, "the ISO year, week or weekday is missing"),
            (!is_iso && years == 0, "the year is missing"),
            (self.has(&[DayOfYear]) && self.has(&[Month, Day]), "DDD conflicts with a month or day"),
            (!is_iso && !self.has(&[DayOfYear]) && self.count(&[Month, Day]) < 2, "the month or day is missing"),
            (self.has(&[Hour]) && self.has(&[ClockHour, Meridiem]), "HH24 conflicts with HH12, AM and PM"),
            (
                self.has(&[SecondOfDay]) && self.has(&[Hour, ClockHour, Meridiem, Minute, Second]),
                "SSSSS conflicts with other time tokens",
            ),
            (self.has(&[ZoneMinute]) && !self.has(&[ZoneHour]), "TZM lacks TZH"),
        ];
        faults.into_iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(fault.1.into()))
    }

    pub(super) fn parse(&self, mut rest: &str, this_year: i32) -> Option<i128> {
        let mut values = Values(Default::default());
        for item in &self.items {
            match item {
                Item::Separators(_) if !self.exact => {
                    (!eat_while(&mut rest, |next| SEPARATORS.contains(&next)).is_empty()).then_some(())?;
                }
                Item::Separators(text) | Item::Text(text) => _ = eat(&mut rest, text)?,
                Item::Token(token) => {
                    values.0[token.field as usize] = Some(token.read(&mut rest, self.exact, this_year)?)
                }
            }
        }
        rest.is_empty().then(|| Some(join_timestamp(values.days()?, values.time()?)))?
    }
}

impl Token {
    fn read(&self, rest: &mut &str, exact: bool, this_year: i32) -> Option<i32> {
        if let Some(names) = self.names() {
            let index = names.iter().position(|name| eat(rest, &name[..name.len().min(self.width)]).is_some())?;
            return Some(index as i32 + 1);
        }
        let mut width = self.width;
        if self.field == Meridiem {
            let spellings = ["a.m.", "p.m.", "am", "pm"];
            let index =
                spellings.iter().position(|word| (!exact || word.len() == width) && eat(rest, word).is_some())?;
            return Some(index as i32 % 2);
        }
        if self.field == ZoneHour {
            *rest = rest.strip_prefix(['+', '-']).unwrap_or(rest);
            width = 2;
        }
        let digits;
        (digits, *rest) = rest.split_at(rest.bytes().take(width).take_while(u8::is_ascii_digit).count());
        let is_exact = exact && !self.unpadded && self.field != Fraction;
        let value = digits.parse::<i32>().ok().filter(|_| !is_exact || digits.len() == width)?;
        let unit = 10_i32.pow(digits.len() as u32);
        Some(match self.field {
            RoundedYear if digits.len() == 2 => (this_year / 100 + this_year % 100 / 50 - value / 50) * 100 + value,
            Year | RoundedYear | IsoYear => this_year - this_year % unit + value,
            Fraction => value * (1_000_000_000 / unit),
            _ => value,
        })
    }
}

impl Values {
    fn get(&self, field: Field) -> Option<i32> {
        self.0[field as usize]
    }

    fn days(&self) -> Option<i32> {
        if let Some(year) = self.get(IsoYear) {
            let (fourth, week) = (days_from_civil(year, 1, 4)?, self.get(IsoWeek)?);
            let days = fourth - days_since_monday(fourth) + 7 * (week - 1) + self.get(IsoWeekday)? - 1;
            return (iso_week(days)? == (year, week)).then_some(days);
        }
        let year = self.get(Year).or(self.get(RoundedYear))?;
        match self.get(DayOfYear) {
            Some(day) => Some(days_from_civil(year, 1, 1)? + day - 1).filter(|&days| civil_from_days(days).0 == year),
            None => days_from_civil(year, self.get(Month)? as u32, self.get(Day)? as u32),
        }
    }

    /// A zone is checked and then ignored.
    fn time(&self) -> Option<i64> {
        let below = |field, limit| Some(i64::from(self.get(field).unwrap_or(0))).filter(|&value| value < limit);
        below(ZoneHour, 16).and(below(ZoneMinute, 60)).filter(|_| self.get(ClockHour) != Some(0))?;
        let hour = below(Hour, 24)? + below(ClockHour, 13)? % 12 + 12 * below(Meridiem, 2)?;
        let seconds = hour * 3600 + below(Minute, 60)? * 60 + below(Second, 60)? + below(SecondOfDay, 86_400)?;
        Some(seconds * 1_000_000_000 + below(Fraction, 1_000_000_000)?)
    }
}
