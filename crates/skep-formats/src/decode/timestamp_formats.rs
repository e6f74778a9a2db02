//! The property `timestamp.formats`, as Hive's `TimestampParser` reads it.

use crate::carrier::holds_timestamp;
use crate::java::DatePattern;
use crate::value::{Zone, parse_integer, parse_timestamp};
use crate::{Error, Result};

const NANOS_PER_MILLI: i128 = 1_000_000;

#[derive(Debug, Clone)]
pub(crate) struct TimestampFormats(Vec<Spelling>);

#[derive(Debug, Clone)]
enum Spelling {
    Millis,
    Iso8601,
    /// The pattern of all but the zone.
    Rfc1123(DatePattern),
    Pattern(DatePattern),
}

impl TimestampFormats {
    pub(crate) const PROPERTY: &str = "timestamp.formats";

    /// Compiles a list in which `,` separates and `\,` is a comma.
    pub(crate) fn new(list: &str) -> Result<Self> {
        let compile = |pattern: &str| {
            DatePattern::new(pattern)
                .map_err(|error| Error::Property { name: Self::PROPERTY, reason: error.to_string() })
        };
        let spelling = |name: String| {
            Ok(match name.as_str() {
                "millis" => Spelling::Millis,
                "iso8601" => Spelling::Iso8601,
                "rfc1123" => Spelling::Rfc1123(compile("[EEE, ]d MMM yyyy HH:mm[:ss]")?),
                pattern => Spelling::Pattern(compile(pattern)?),
            })
        };
        let mut spellings = split(list).into_iter().map(spelling).collect::<Result<Vec<_>>>()?;
        spellings.sort_by_key(|spelling| !matches!(spelling, Spelling::Millis));
        Ok(Self(spellings))
    }

    /// What a listed spelling reads is cut to milliseconds. The usual spelling is tried last, and is not cut.
    pub(super) fn parse(&self, field: &[u8]) -> Option<i128> {
        let text = str::from_utf8(field).ok()?;
        match self.0.iter().find_map(|spelling| spelling.parse(text)) {
            Some(nanos) => Some(nanos - nanos.rem_euclid(NANOS_PER_MILLI)).filter(holds_timestamp),
            None => parse_timestamp(field),
        }
    }
}

impl Spelling {
    fn parse(&self, text: &str) -> Option<i128> {
        match self {
            Self::Millis => parse_integer::<i64>(text.as_bytes()).map(|millis| i128::from(millis) * NANOS_PER_MILLI),
            Self::Iso8601 => {
                let (local, zone) = text.split_at(text.rfind(['Z', '+', '-'])?);
                Some(Zone::parse(zone)?.to_utc(parse_timestamp(local.as_bytes()).filter(|_| local.contains('T'))?))
            }
            Self::Rfc1123(pattern) => {
                let (local, zone) = text.rsplit_once(' ')?;
                Some(pattern.parse(local)?.instant(Zone::parse(zone)?))
            }
            Self::Pattern(pattern) => Some(pattern.parse(text)?.instant(Zone::UTC)),
        }
    }
}

fn split(list: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut name = String::new();
    let mut characters = list.chars();
    while let Some(character) = characters.next() {
        match character {
            ',' => names.push(std::mem::take(&mut name)),
            '\\' => name.extend(characters.next()),
            _ => name.push(character),
        }
    }
    names.push(name);
    names.retain(|name| !name.is_empty());
    names
}
