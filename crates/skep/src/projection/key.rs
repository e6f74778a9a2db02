//! One partition key: from its text in a path to its value, and back.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use skep_catalog::KeyValue;
use skep_formats::value::{self, join_timestamp, split_timestamp};
use skep_types::{Column, DEFAULT_PARTITION, HiveType, escape_path_name, unescape_path_name};

use super::allowed::Allowed;
use super::domain::{Domain, first_where};

/// Past this many values, finding out which are there is quicker than trying each.
pub(super) const MOST_CANDIDATES: u64 = 100_000;

#[derive(Debug)]
pub(super) struct Key {
    /// Its place among the table's keys.
    pub(super) position: usize,
    pub(super) column: Column,
    /// With none, the key has whatever values its directories have.
    domain: Option<Domain>,
    /// The text of each value of an enum.
    enum_texts: HashMap<String, String>,
    /// Whether its text is escaped in a path. A template takes declared values as they are, slashes too.
    is_escaped: bool,
}

impl Key {
    pub(super) fn undeclared(position: usize, column: &Column) -> Self {
        Self { position, column: column.clone(), domain: None, enum_texts: HashMap::new(), is_escaped: true }
    }

    pub(super) fn declared(self, domain: Domain, in_template: bool) -> Result<Self, String> {
        let Column { name, hive_type, .. } = self.column.clone();
        if matches!(&domain, Domain::Dates(dates) if hive_type == HiveType::Date && dates.shows_time()) {
            return Err(format!("projection.{name}.format has a time of day, which the DATE key {name} cannot hold"));
        }
        let (samples, is_enum) = match &domain {
            Domain::Enum(texts) => (texts.clone(), true),
            series => (vec![series.text(0), series.text(series.count() - 1)], false),
        };
        let mut key = Self { domain: Some(domain), is_escaped: !in_template, ..self };
        for text in samples {
            let value =
                key.value_of(&text).ok_or_else(|| format!("'{text}' is not a value of the {hive_type} key {name}"))?;
            if in_template && text.split('/').any(|part| ["", ".", ".."].contains(&part)) {
                return Err(format!("the value '{text}' of the key {name} does not name a directory"));
            }
            if is_enum && let Some(twin) = key.enum_texts.insert(value, text.clone()) {
                return Err(format!("'{twin}' and '{text}' are the same value of the key {name}"));
            }
        }
        Ok(key)
    }

    pub(super) fn is_declared(&self) -> bool {
        self.domain.is_some()
    }

    /// How many slashes its text has. Only the values of an enum can differ in that.
    pub(super) fn slashes(&self) -> Option<usize> {
        let slashes = |text: &String| text.matches('/').count();
        let Some(domain) = self.domain.as_ref().filter(|_| !self.is_escaped) else { return Some(0) };
        Some(slashes(&domain.text(0))).filter(|first| self.enum_texts.values().all(|text| slashes(text) == *first))
    }

    /// The value that a part of a directory's name stands for.
    pub(super) fn read(&self, part: &str) -> Option<String> {
        let text = if self.is_escaped { unescape_path_name(part) } else { part.into() };
        self.value_of(&text).filter(|_| self.domain.as_ref().is_none_or(|domain| domain.contains(&text)))
    }

    /// The part of a directory's name for a value, if the key can have that value.
    pub(super) fn spell<'a>(&'a self, value: &'a str) -> Option<Cow<'a, str>> {
        let text = match &self.domain {
            None => return Some(escape_path_name(value)),
            Some(Domain::Enum(_)) => self.enum_texts.get(value)?.clone(),
            Some(Domain::Integers { digits, .. }) => format!("{:0digits$}", value.parse::<i64>().ok()?),
            Some(Domain::Dates(dates)) if self.is_instant() => {
                dates.write(value::parse_timestamp_lenient(value.as_bytes())?)
            }
            Some(Domain::Dates(_)) => value.to_owned(),
        };
        Some(if self.is_escaped { escape_path_name(&text).into_owned().into() } else { text.into() })
    }

    /// The values that a filter leaves the key, and perhaps more, if they can be told without a listing.
    pub(super) fn candidates(&self, allowed: &Allowed) -> Option<Vec<String>> {
        if let Some(values) = &allowed.one_of {
            let text = |value: &&KeyValue| match value {
                KeyValue::Integer(number) => number.to_string(),
                KeyValue::Text(text) => text.clone(),
            };
            let values = values.iter().filter_map(|value| normal_value(&self.column.hive_type, &text(value)));
            return Some(values.collect::<BTreeSet<_>>().into_iter().collect());
        }
        let domain = self.domain.as_ref()?;
        let compare = |at, bound: Option<&KeyValue>| self.compare(&self.value_of(&domain.text(at))?, bound?);
        let start = first_where(0..domain.count(), |at| compare(at, allowed.low) != Some(Ordering::Less));
        let end = first_where(start..domain.count(), |at| compare(at, allowed.high) == Some(Ordering::Greater));
        (end - start <= MOST_CANDIDATES).then(|| {
            let mut values: Vec<_> = (start..end).filter_map(|at| self.value_of(&domain.text(at))).collect();
            values.dedup();
            values
        })
    }

    /// How a value compares with a bound, if the domain's values rise in that order.
    fn compare(&self, value: &str, bound: &KeyValue) -> Option<Ordering> {
        let rises = match self.domain.as_ref()? {
            _ if matches!(self.column.hive_type, HiveType::Char(_)) => false,
            Domain::Enum(_) => false,
            Domain::Integers { .. } => self.column.hive_type.is_integer(),
            Domain::Dates(dates) => self.is_instant() || dates.sorts_as_text(),
        };
        match bound {
            _ if !rises => None,
            KeyValue::Integer(bound) => Some(value.parse::<i64>().ok()?.cmp(bound)),
            KeyValue::Text(bound) => Some(value.cmp(bound)),
        }
    }

    fn is_instant(&self) -> bool {
        matches!(self.column.hive_type, HiveType::Date | HiveType::Timestamp)
    }

    fn value_of(&self, text: &str) -> Option<String> {
        match (&self.domain, &self.column.hive_type) {
            (Some(Domain::Dates(dates)), HiveType::Date) => {
                written(value::write_date, split_timestamp(dates.read(text)?).0)
            }
            (Some(Domain::Dates(dates)), HiveType::Timestamp) => written(value::write_timestamp, dates.read(text)?),
            (_, hive_type) => normal_value(hive_type, text),
        }
    }
}

/// The one spelling that a type gives the value of a text, so that `04` and `4` are one partition.
pub(crate) fn normal_value(hive_type: &HiveType, text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let midnight = || Some(join_timestamp(value::parse_date(bytes).filter(|_| text.len() <= "yyyy-mm-dd".len())?, 0));
    match hive_type {
        _ if text.is_empty() || text == DEFAULT_PARTITION => Some(DEFAULT_PARTITION.into()),
        HiveType::TinyInt => Some(text.parse::<i8>().ok()?.to_string()),
        HiveType::SmallInt => Some(text.parse::<i16>().ok()?.to_string()),
        HiveType::Int => Some(text.parse::<i32>().ok()?.to_string()),
        HiveType::BigInt => Some(text.parse::<i64>().ok()?.to_string()),
        HiveType::Float => written(value::write_float, value::parse_float(bytes)?),
        HiveType::Double => written(value::write_double, value::parse_double(bytes)?),
        HiveType::Boolean => written(value::write_boolean, value::parse_boolean(bytes)?),
        HiveType::Decimal { precision, scale } => {
            let write = |out: &mut Vec<u8>, number| value::write_decimal_trimmed(out, number, *scale);
            written(write, value::parse_decimal(bytes, *precision, *scale)?)
        }
        HiveType::Date => written(value::write_date, split_timestamp(midnight()?).0),
        HiveType::Timestamp => written(value::write_timestamp, value::parse_timestamp(bytes).or_else(midnight)?),
        HiveType::Varchar(length) => (text.chars().count() <= usize::from(*length)).then(|| text.into()),
        HiveType::Char(length) => {
            let text = Some(text.trim_end_matches(' ')).filter(|text| text.chars().count() <= usize::from(*length))?;
            written(|out, text| value::write_char(out, text, usize::from(*length)), text)
        }
        _ => Some(text.into()),
    }
}

fn written<T>(write: impl FnOnce(&mut Vec<u8>, T), value: T) -> Option<String> {
    let mut bytes = Vec::new();
    write(&mut bytes, value);
    String::from_utf8(bytes).ok()
}
