//! Settings that one bucket or account can have a value of its own for.

use std::time::Duration;

use skep_storage::{Configuration, Result};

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
        self.first(name, |key| self.configuration.parsed(key, takes, &parse))
    }

    /// `true` or `false`.
    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        self.first(name, |key| self.configuration.flag(key))
    }

    /// A whole number.
    pub fn count(&self, name: &str) -> Result<Option<u32>> {
        self.parsed(name, "a number", |value| value.parse().ok())
    }

    /// A number of bytes, such as `64M`.
    pub fn size(&self, name: &str) -> Result<Option<u64>> {
        self.first(name, |key| self.configuration.size(key))
    }

    /// A time such as `30s`, in milliseconds if it has no unit.
    pub fn time(&self, name: &str) -> Result<Option<Duration>> {
        self.first(name, |key| self.configuration.time(key))
    }

    fn first<T>(&self, name: &str, read: impl Fn(&str) -> Result<Option<T>>) -> Result<Option<T>> {
        (self.spellings)(name).iter().find_map(|key| read(key).transpose()).transpose()
    }
}
