//! Athena's `date` projection: instants in UTC at even steps, each written in a Java date pattern.

use skep_formats::java::DatePattern;
use skep_formats::value::{
    NANOS_PER_DAY, NANOS_PER_SECOND, Zone, civil_from_days, days_from_civil, days_in_month, join_timestamp,
    split_timestamp,
};

use super::domain::{Settings, first_where};

/// Each unit's name, the pattern letters that show it, and its length. The finest comes first.
const UNITS: [(&str, &str, Step); 8] = [
    ("MILLI", "SAn", Step::Nanos(NANOS_PER_SECOND / 1000)),
    ("SECOND", "s", Step::Nanos(NANOS_PER_SECOND)),
    ("MINUTE", "m", Step::Nanos(60 * NANOS_PER_SECOND)),
    ("HOUR", "HhKk", Step::Nanos(3600 * NANOS_PER_SECOND)),
    ("DAY", "dD", Step::Nanos(NANOS_PER_DAY)),
    ("WEEK", "w", Step::Nanos(7 * NANOS_PER_DAY)),
    ("MONTH", "ML", Step::Months(1)),
    ("YEAR", "yu", Step::Months(12)),
];

/// What to add to a pattern and to its texts if they stop at the month or the year, since only whole dates parse.
const COMPLETIONS: [(&str, &str); 3] = [("", ""), ("|d", "|1"), ("|M|d", "|1|1")];

/// More steps than there are milliseconds in Hive's 9,999 years.
const MOST_STEPS: u64 = 1 << 49;

#[derive(Debug, Clone, Copy)]
enum Step {
    Nanos(i128),
    Months(i128),
}

impl Step {
    fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_uppercase();
        UNITS.iter().find(|(unit, ..)| *unit == name.strip_suffix('S').unwrap_or(&name)).map(|(.., step)| *step)
    }

    /// The instant so many steps on, unless it is outside the years 1 to 9999.
    fn after(self, start: i128, steps: i128) -> Option<i128> {
        let instant = match self {
            Self::Nanos(nanos) => start.checked_add(nanos.checked_mul(steps)?)?,
            Self::Months(months) => {
                let (days, time) = split_timestamp(start);
                let (year, month, day) = civil_from_days(days);
                let months = i128::from(year) * 12 + i128::from(month) - 1 + months * steps;
                let (year, month) = (i16::try_from(months / 12).ok()?.into(), u32::try_from(months % 12 + 1).ok()?);
                join_timestamp(days_from_civil(year, month, day.min(days_in_month(year, month.max(1))))?, time)
            }
        };
        let years = join_timestamp(days_from_civil(1, 1, 1)?, 0)..join_timestamp(days_from_civil(9999, 12, 31)? + 1, 0);
        years.contains(&instant).then_some(instant)
    }
}

#[derive(Debug)]
pub(super) struct Dates {
    format: Format,
    first: i128,
    unit: Step,
    interval: i128,
    pub(super) count: u64,
}

impl Dates {
    pub(super) fn new(settings: &Settings) -> Result<Self, String> {
        let format = Format::new(settings.required("format")?).map_err(|reason| settings.fault("format", &reason))?;
        let unit = match settings.get("interval.unit") {
            Some(name) => Step::named(name),
            None => UNITS.iter().find(|(_, letters, _)| format.shows(letters)).map(|(.., step)| *step),
        };
        let unit = unit.ok_or_else(|| settings.fault("interval.unit", "a unit from YEARS to MILLIS"))?;
        let expected = "two dates in the key's format, or such as NOW-3YEARS, with the earlier one first";
        let (first, last) = settings.range(|text| format.bound(text), expected)?;
        let mut dates = Self { format, first, unit, interval: settings.interval()?.into(), count: 0 };
        dates.count = first_where(0..MOST_STEPS, |at| dates.instant(at).is_none_or(|instant| instant > last));
        Ok(dates)
    }

    fn instant(&self, at: u64) -> Option<i128> {
        self.unit.after(self.first, self.interval * i128::from(at))
    }

    pub(super) fn text(&self, at: u64) -> String {
        self.write(self.instant(at).unwrap_or(self.first))
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        self.read(text).is_some_and(|wanted| {
            let at = first_where(0..self.count, |at| self.instant(at) >= Some(wanted));
            at < self.count && self.text(at) == text
        })
    }

    pub(super) fn write(&self, instant: i128) -> String {
        self.format.write(instant)
    }

    pub(super) fn read(&self, text: &str) -> Option<i128> {
        self.format.read(text)
    }

    pub(super) fn shows_time(&self) -> bool {
        self.format.shows("SAnsmHhKk")
    }

    /// Whether later instants have greater texts.
    pub(super) fn sorts_as_text(&self) -> bool {
        self.format.letters.starts_with("yyyy")
            && "yyyyMMddHHmmssSSS".starts_with(&self.format.letters)
            && [4, 6, 8, 10, 12, 14, 17].contains(&self.format.letters.len())
    }
}

#[derive(Debug)]
struct Format {
    pattern: DatePattern,
    completed: DatePattern,
    completion: &'static str,
    /// The pattern's letters, without its quoted text and punctuation.
    letters: String,
}

impl Format {
    fn new(text: &str) -> Result<Self, String> {
        let compile = |text: &str| DatePattern::new(text).map_err(|error| format!("a date pattern ({error})"));
        let letters: String =
            text.split('\'').step_by(2).flat_map(str::chars).filter(char::is_ascii_alphabetic).collect();
        for (fields, completion) in COMPLETIONS {
            let completed = compile(&format!("{text}{fields}"))?;
            let format = Self { pattern: compile(text)?, completed, completion, letters: letters.clone() };
            if format.read(&format.write(0)).is_some() {
                return Ok(format);
            }
        }
        Err("a date pattern that has a year".into())
    }

    fn shows(&self, letters: &str) -> bool {
        self.letters.contains(|letter| letters.contains(letter))
    }

    fn write(&self, instant: i128) -> String {
        let mut text = String::new();
        self.pattern.format(instant, Zone::UTC, &mut text);
        text
    }

    fn read(&self, text: &str) -> Option<i128> {
        Some(self.completed.parse(&[text, self.completion].concat())?.instant(Zone::UTC))
    }

    /// An end of a range: a date, or `NOW` with an optional offset such as `- 3 YEARS`.
    fn bound(&self, text: &str) -> Option<i128> {
        let relative = text.replace(char::is_whitespace, "").to_ascii_uppercase();
        let Some(offset) = relative.strip_prefix("NOW") else { return Step::Nanos(0).after(self.read(text)?, 0) };
        let mut instant = i128::from(skep_catalog::now()) * NANOS_PER_SECOND;
        if !offset.is_empty() {
            let (count, unit) = offset.split_at(offset.find(char::is_alphabetic)?);
            let count: i64 = count.parse().ok().filter(|_| count.starts_with(['+', '-']))?;
            instant = Step::named(unit)?.after(instant, count.into())?;
        }
        self.read(&self.write(instant))
    }
}
