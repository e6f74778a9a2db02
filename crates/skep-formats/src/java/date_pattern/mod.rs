//! The patterns of `java.time.format.DateTimeFormatter`, in American English.

mod compile;
mod field;
mod format;
mod layout;
mod parse;
mod resolve;
#[cfg(test)]
mod tests;
mod zone_name;

use self::field::Field;
pub use self::field::{MONTH_NAMES, WEEKDAY_NAMES};
use self::layout::Layout;
use super::PatternError;
use crate::value::{self, Zone, join_timestamp};

const NANOS_PER_SECOND: i64 = value::NANOS_PER_SECOND as i64;
const NANOS_PER_DAY: i64 = value::NANOS_PER_DAY as i64;

/// A compiled date-time pattern such as `yyyy-MM-dd HH:mm:ss`.
#[derive(Debug, Clone)]
pub struct DatePattern {
    items: Vec<Item>,
    layout: Option<Layout>,
}

/// What a text says under a [`DatePattern`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParsedDateTime {
    /// The days since 1970.
    pub days: i32,
    /// The nanoseconds of the day, if the fields settle a time. An hour from 1 to 12 needs its AM or PM for that.
    pub time: Option<i64>,
    /// The seconds ahead of UTC, if the text has an offset.
    pub offset: Option<i32>,
    /// The region, if the text names one.
    pub zone: Option<Zone>,
}

impl ParsedDateTime {
    /// The wall-clock time in nanoseconds since 1970: midnight, if the text gave no time.
    pub fn wall_clock(&self) -> i128 {
        join_timestamp(self.days, self.time.unwrap_or(0))
    }

    /// The instant in nanoseconds since 1970, read in `zone` if the text has no offset or region of its own.
    pub fn instant(&self, zone: Zone) -> i128 {
        match self.offset {
            Some(seconds) => self.wall_clock() - i128::from(seconds) * value::NANOS_PER_SECOND,
            None => self.zone.unwrap_or(zone).to_utc(self.wall_clock()),
        }
    }
}

#[derive(Debug, Clone)]
enum Item {
    Literal(char),
    Number(Number),
    /// The names of a field's values, from its lowest value on.
    Text(Field, &'static [&'static str]),
    Offset(OffsetStyle),
    /// `GMT+8`, or in full `GMT+08:00`.
    LocalizedOffset {
        full: bool,
    },
    ZoneId,
    ZoneName {
        full: bool,
    },
    Optional(Vec<Item>),
    Padded(usize, Box<Item>),
}

#[derive(Debug, Clone, Copy)]
struct Number {
    field: Field,
    min_digits: usize,
    max_digits: usize,
    style: NumberStyle,
    /// The digits to leave for the fixed-width numbers that follow with nothing between, as in `yyyyMMdd`.
    reserved_digits: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum NumberStyle {
    Unsigned,
    Signed,
    /// Signed, with a plus once there are more digits than letters.
    PlusWhenWide,
    /// The last two digits of a year from 2000 to 2099.
    ShortYear,
    /// The leading digits of the nanoseconds.
    Fraction,
}

#[derive(Debug, Clone, Copy)]
struct OffsetStyle {
    /// How many of hours, minutes and seconds are always written.
    required_parts: usize,
    /// How many are written unless they are zero.
    parts: usize,
    colons: bool,
    /// What stands for UTC.
    zero: &'static str,
}

impl DatePattern {
    /// Compiles a pattern.
    pub fn new(pattern: &str) -> Result<Self, PatternError> {
        Self::compile(pattern, compile::item)
    }

    /// Compiles a pattern of the older `SimpleDateFormat`, where `u` is the weekday and `S` counts milliseconds. This
    /// is for formatting: parsing stays as strict as under [`DatePattern::new`].
    pub fn legacy(pattern: &str) -> Result<Self, PatternError> {
        Self::compile(pattern, compile::legacy_item)
    }

    fn compile(pattern: &str, letters: compile::Letters) -> Result<Self, PatternError> {
        let items = compile::section(&mut &*pattern, 0, letters)
            .map_err(|reason| PatternError::Date { pattern: pattern.into(), reason })?;
        Ok(Self { layout: Layout::of(&items), items })
    }

    /// Appends an instant, in nanoseconds since 1970, as it reads in a zone. For a wall-clock time pass [`Zone::UTC`].
    #[inline]
    pub fn format(&self, instant: i128, zone: Zone, out: &mut String) {
        format::write(&self.items, instant, zone, out);
    }

    /// Reads a whole text in any letter case, or gives `None` if it does not fit or settles no date.
    ///
    /// This is Java's smart resolving: a day from 29 to 31 that the month lacks becomes its last, and `24:00` is the
    /// next midnight.
    pub fn parse(&self, text: &str) -> Option<ParsedDateTime> {
        let ordinary = self.layout.as_ref().and_then(|layout| layout.parse(text.as_bytes()));
        ordinary.or_else(|| parse::fields(&self.items, text)?.resolve())
    }
}
