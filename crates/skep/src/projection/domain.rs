//! The values that Athena's `projection.<key>.*` properties declare for a key.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use skep_types::{Properties, nearest};

use super::dates::Dates;

/// No file system takes a longer name.
const MOST_DIGITS: usize = 255;

/// The texts that a key can have in a path.
#[derive(Debug)]
pub(super) enum Domain {
    /// In order, and without repeats.
    Enum(Vec<String>),
    Integers {
        first: i64,
        interval: u32,
        count: u64,
        digits: usize,
    },
    Dates(Box<Dates>),
}

impl Domain {
    /// `None` if the key has whatever values its directories have.
    pub(super) fn declared(settings: &Settings) -> Result<Option<Self>, String> {
        let kind = if settings.values.is_empty() { "injected" } else { settings.required("type")? };
        Ok(Some(match kind.trim().to_ascii_lowercase().as_str() {
            "injected" => return Ok(None),
            "enum" => {
                let texts: BTreeSet<_> = settings.required("values")?.split(',').map(str::to_owned).collect();
                Self::Enum(texts.into_iter().collect())
            }
            "integer" => {
                let (first, last) =
                    settings.range(|text| text.parse::<i64>().ok(), "two integers, the lower one first")?;
                let interval = settings.interval()?;
                let digits = settings.get("digits").map_or(Ok(0), |text| text.trim().parse::<usize>());
                let digits = digits.ok().filter(|digits| *digits <= MOST_DIGITS);
                let digits =
                    digits.ok_or_else(|| settings.fault("digits", &format!("a number up to {MOST_DIGITS}")))?;
                let count = (last.abs_diff(first) / u64::from(interval)).saturating_add(1);
                Self::Integers { first, interval, count, digits }
            }
            "date" => Self::Dates(Box::new(Dates::new(settings)?)),
            _ => return Err(settings.fault("type", "enum, integer, date or injected")),
        }))
    }

    pub(super) fn count(&self) -> u64 {
        match self {
            Self::Enum(texts) => texts.len() as u64,
            Self::Integers { count, .. } => *count,
            Self::Dates(dates) => dates.count,
        }
    }

    /// The text at a position below [`Domain::count`].
    pub(super) fn text(&self, at: u64) -> String {
        match self {
            Self::Enum(texts) => texts[at as usize].clone(),
            Self::Integers { first, interval, digits, .. } => {
                format!("{:0digits$}", i128::from(*first) + i128::from(at) * i128::from(*interval))
            }
            Self::Dates(dates) => dates.text(at),
        }
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        match self {
            Self::Enum(texts) => texts.binary_search_by(|known| known.as_str().cmp(text)).is_ok(),
            Self::Integers { first, interval, count, .. } => text.parse::<i64>().is_ok_and(|number| {
                let at = number.abs_diff(*first) / u64::from(*interval);
                at < *count && self.text(at) == text
            }),
            Self::Dates(dates) => dates.contains(text),
        }
    }
}

/// The first position that passes a test which all later ones pass too, or the range's end.
pub(super) fn first_where(Range { mut start, mut end }: Range<u64>, test: impl Fn(u64) -> bool) -> u64 {
    while start < end {
        let middle = start.midpoint(end);
        if test(middle) { end = middle } else { start = middle + 1 }
    }
    start
}

/// The properties of one key, by what follows `projection.<key>.`.
pub(super) struct Settings<'a> {
    key: &'a str,
    values: BTreeMap<String, &'a str>,
}

impl<'a> Settings<'a> {
    const NAMES: [&'static str; 7] = ["type", "values", "range", "interval", "interval.unit", "digits", "format"];

    /// The settings of each key. A property that names no key or no setting is refused, since it is likely a slip.
    pub(super) fn of_keys(
        keys: impl Iterator<Item = &'a str>,
        properties: &'a Properties,
    ) -> Result<Vec<Self>, String> {
        let mut all: Vec<_> = keys.map(|key| Self { key, values: BTreeMap::new() }).collect();
        for (property, value) in properties {
            let lower = property.to_lowercase();
            let Some((key, name)) = lower.strip_prefix("projection.").and_then(|rest| rest.split_once('.')) else {
                continue;
            };
            let settings = all.iter_mut().find(|settings| settings.key == key);
            let settings = settings.ok_or_else(|| format!("{property} names {key}, which is not a partition key"))?;
            if !Self::NAMES.contains(&name) {
                let hint = nearest(name, Self::NAMES).map(|known| format!("; did you mean projection.{key}.{known}?"));
                return Err(format!("{property} is not a property of a projection{}", hint.unwrap_or_default()));
            }
            settings.values.insert(name.into(), value);
        }
        Ok(all)
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.values.get(name).copied()
    }

    pub(super) fn required(&self, name: &str) -> Result<&'a str, String> {
        self.get(name).ok_or_else(|| format!("projection.{}.{name} is missing", self.key))
    }

    pub(super) fn fault(&self, name: &str, expected: &str) -> String {
        format!("projection.{}.{name} is '{}', but must be {expected}", self.key, self.get(name).unwrap_or_default())
    }

    pub(super) fn interval(&self) -> Result<u32, String> {
        let interval = self.get("interval").map_or(Ok(1), |text| text.trim().parse());
        interval.ok().filter(|interval| *interval > 0).ok_or_else(|| self.fault("interval", "a positive integer"))
    }

    pub(super) fn range<T: Ord>(&self, parse: impl Fn(&str) -> Option<T>, expected: &str) -> Result<(T, T), String> {
        let ends = self.required("range")?.split_once(',');
        let ends = ends.and_then(|(first, last)| parse(first.trim()).zip(parse(last.trim())));
        ends.filter(|(first, last)| first <= last).ok_or_else(|| self.fault("range", expected))
    }
}
