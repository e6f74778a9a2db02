//! Settings that one bucket or account can have a value of its own for.

use std::time::Duration;

use skep_storage::{Configuration, Error, Result};

type Spellings<'a> = dyn Fn(&str) -> Vec<String> + 'a;

/// A configuration in which each setting has several spellings.
pub struct Keys<'a> {
    configuration: &'a Configuration,
    spellings: Box<Spellings<'a>>,
}

impl<'a> Keys<'a> {
    /// `spellings` gives the keys of a setting, starting with the one that wins.
    pub fn new(configuration: &'a Configuration, spellings: impl Fn(&str) -> Vec<String> + 'a) -> Self {
        Self { configuration, spellings: Box::new(spellings) }
    }

    /// The whole configuration.
    pub fn configuration(&self) -> &'a Configuration {
        self.configuration
    }

    /// A setting's value. Since it may go into a header, it cannot hold a control character.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.parsed(name, "text on one line", |value| (!value.contains(char::is_control)).then(|| value.to_owned()))
    }

    /// A value that `parse` accepts. An error says that the setting `takes` something else.
    pub fn parsed<T>(&self, name: &str, takes: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        for key in (self.spellings)(name) {
            if let Some(value) = self.configuration.get(&key)? {
                return parse(&value).map(Some).ok_or_else(|| Error::setting(key, format!("it takes {takes}")));
            }
        }
        Ok(None)
    }

    /// `true` or `false`.
    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.parsed(name, "true or false", |value| value.to_ascii_lowercase().parse().ok())
    }

    /// A whole number.
    pub fn count(&self, name: &str) -> Result<Option<u32>> {
        self.parsed(name, "a number", |value| value.parse().ok())
    }

    /// A number of bytes, such as `64M`.
    pub fn size(&self, name: &str) -> Result<Option<u64>> {
        self.parsed(name, "a size such as 64M", |value| {
            scaled(value, &[("k", 1 << 10), ("m", 1 << 20), ("g", 1 << 30)])
        })
    }

    /// A time such as `30s`, in milliseconds if it has no unit.
    pub fn time(&self, name: &str) -> Result<Option<Duration>> {
        let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000)];
        self.parsed(name, "a time such as 30s", |value| scaled(value, &units).map(Duration::from_millis))
    }
}

fn scaled(value: &str, units: &[(&str, u64)]) -> Option<u64> {
    let value = value.to_ascii_lowercase();
    let with_unit = units.iter().find_map(|(unit, scale)| Some((value.strip_suffix(unit)?, *scale)));
    let (number, scale) = with_unit.unwrap_or((&value, 1));
    number.trim().parse::<u64>().ok()?.checked_mul(scale)
}
