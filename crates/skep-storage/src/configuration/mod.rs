//! Hadoop's configuration keys, as adapters read them.

mod site;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::{Error, Result};

type Values = BTreeMap<String, String>;

/// Hadoop's own limit on the references in one value.
const MOST_SUBSTITUTIONS: usize = 20;

/// Keys such as `fs.s3a.endpoint`, and the environment variables that stand in for them.
///
/// A key that was [given](Self::with) outranks `hdfs-site.xml` and `core-site.xml` in `$HADOOP_CONF_DIR`, which are
/// read at the first look-up. The default has no keys and no variables, so it suits tests. `Debug` shows no values.
///
/// ```
/// let configuration = skep_storage::Configuration::default()
///     .with_variable("PORT", "9000")
///     .with("host", "localhost")
///     .with("fs.s3a.endpoint", "http://${host}:${env.PORT}");
/// assert_eq!(configuration.get("fs.s3a.endpoint")?.unwrap(), "http://localhost:9000");
/// # skep_storage::Result::<()>::Ok(())
/// ```
#[derive(Clone, Default)]
pub struct Configuration {
    given: Values,
    variables: Values,
    sees_process: bool,
    site: Arc<OnceLock<Values>>,
}

impl Configuration {
    /// A configuration that sees the environment of this process.
    pub fn from_environment() -> Self {
        Self { sees_process: true, ..Self::default() }
    }

    /// Sets a key.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.given.insert(key.into(), value.into());
        self
    }

    /// Sets an environment variable for this configuration alone.
    #[must_use]
    pub fn with_variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        Self { site: Arc::default(), ..self }
    }

    /// An environment variable, unless it is missing or empty.
    pub fn variable(&self, name: &str) -> Option<String> {
        let inherited = || self.sees_process.then(|| std::env::var(name).ok()).flatten();
        self.variables.get(name).cloned().or_else(inherited).filter(|value| !value.is_empty())
    }

    /// A key's value, trimmed, unless it is missing or empty.
    ///
    /// `${other.key}`, `${env.NAME}`, `${env.NAME:-default}` and `${user.name}` are expanded. As in Hadoop, a reference
    /// to something undefined stays as it is.
    pub fn get(&self, key: &str) -> Result<Option<String>> {
        let Some(mut value) = self.raw(key)?.cloned() else { return Ok(None) };
        for _ in 0..=MOST_SUBSTITUTIONS {
            let reference = value.match_indices("${").find_map(|(start, _)| {
                let end = start + 2 + value[start + 2..].find(['}', '$', ' '])?;
                value[end..].starts_with('}').then_some((start, end))
            });
            match reference.map(|(start, end)| (start..=end, self.referent(&value[start + 2..end]))) {
                Some((range, Ok(Some(text)))) => value.replace_range(range, &text),
                Some((_, Err(error))) => return Err(error),
                _ => return Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
            }
        }
        Err(Error::setting(key, format!("it needs more than {MOST_SUBSTITUTIONS} substitutions")))
    }

    /// A key whose value `parse` accepts. An error says that the key `takes` something else.
    pub fn parsed<T>(&self, key: &str, takes: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let refusal = || Error::setting(key, format!("it takes {takes}"));
        self.get(key)?.map(|value| parse(&value).ok_or_else(refusal)).transpose()
    }

    /// A key whose value is `true` or `false`, in any letter case.
    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.parsed(key, "true or false", |value| value.to_ascii_lowercase().parse().ok())
    }

    /// A key whose value is a number of bytes, such as `64M`.
    pub fn size(&self, key: &str) -> Result<Option<u64>> {
        self.parsed(key, "a size such as 64M", |value| scaled(value, &[("k", 1 << 10), ("m", 1 << 20), ("g", 1 << 30)]))
    }

    /// A key whose value is a time such as `30s`, in milliseconds if it has no unit.
    pub fn time(&self, key: &str) -> Result<Option<Duration>> {
        let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000)];
        self.parsed(key, "a time such as 30s", |value| scaled(value, &units).map(Duration::from_millis))
    }

    fn raw(&self, key: &str) -> Result<Option<&String>> {
        match self.given.get(key) {
            None => Ok(self.site()?.get(key)),
            given => Ok(given),
        }
    }

    fn referent(&self, name: &str) -> Result<Option<String>> {
        if let Some(name) = name.strip_prefix("env.") {
            return Ok(match name.split_once(":-").or_else(|| name.split_once('-')) {
                Some((name, default)) => self.variable(name).or_else(|| Some(default.into())),
                None => self.variable(name),
            });
        }
        Ok(self.raw(name)?.cloned().or_else(|| match name {
            "user.name" => self.variable("USER"),
            "user.home" => self.variable("HOME"),
            _ => None,
        }))
    }

    fn site(&self) -> Result<&Values> {
        if let Some(values) = self.site.get() {
            return Ok(values);
        }
        let directory = self.variable("HADOOP_CONF_DIR").map(PathBuf::from);
        let values = directory.as_deref().map(site::read).transpose()?.unwrap_or_default();
        Ok(self.site.get_or_init(|| values))
    }
}

fn scaled(value: &str, units: &[(&str, u64)]) -> Option<u64> {
    let value = value.to_ascii_lowercase();
    let with_unit = units.iter().find_map(|(unit, scale)| Some((value.strip_suffix(unit)?, *scale)));
    let (number, scale) = with_unit.unwrap_or((&value, 1));
    number.trim().parse::<u64>().ok()?.checked_mul(scale)
}

impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Configuration").field("keys", &self.given.keys()).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_files(files: &[(&str, &str)]) -> (Configuration, tempfile::TempDir) {
        let directory = tempfile::tempdir().unwrap();
        for (name, body) in files {
            let text = format!("<?xml version=\"1.0\"?>\n<configuration>{body}</configuration>");
            std::fs::write(directory.path().join(name), text).unwrap();
        }
        (Configuration::default().with_variable("HADOOP_CONF_DIR", directory.path().to_str().unwrap()), directory)
    }

    #[test]
    fn site_files_are_layered_under_given_keys() {
        let core = "<property><name>a</name><value>core</value></property>
            <property><name> b </name><value>x&amp;<!-- c -->&#121;<![CDATA[<z>]]></value><final>true</final></property>
            <property name='c' value='${a}/${env.NONE:-d}/${nothing}'/>
            <xi:include href='more.xml'/><xi:include href='absent.xml'><xi:fallback/></xi:include>";
        let hdfs = "<property><name>a</name><value>hdfs</value></property><property name='b' value='too late'/>";
        let more = "<property><name>d</name><description>no value</description><value>4</value></property>";
        let (site, _files) = with_files(&[("core-site.xml", core), ("hdfs-site.xml", hdfs), ("more.xml", more)]);
        let get = |key| site.get(key).unwrap().unwrap();
        assert_eq!([get("a"), get("b"), get("c"), get("d")], ["hdfs", "x&y<z>", "hdfs/d/${nothing}", "4"]);
        assert_eq!(site.clone().with("a", "given").get("c").unwrap().unwrap(), "given/d/${nothing}");
        assert_eq!(site.with("a", "").get("a").unwrap(), None);
    }

    #[test]
    fn broken_files_and_cycles_are_errors() {
        for body in ["<property><name>a</value>", "<xi:include href='core-site.xml'/>", "<xi:include href='no.xml'/>"] {
            let (site, _files) = with_files(&[("core-site.xml", body)]);
            assert!(site.get("a").unwrap_err().to_string().contains(".xml"), "{body}");
        }
        assert!(Configuration::default().with("a", "${a}${a}").get("a").is_err());
    }

    #[test]
    fn times_are_read_as_hadoop_writes_them() {
        let time = |text| Some(Configuration::default().with("a", text).time("a").ok()??.as_millis());
        assert_eq!(["250", "60s", "2M", "s", "1w"].map(time), [Some(250), Some(60_000), Some(120_000), None, None]);
    }

    #[test]
    fn debug_output_has_no_values() {
        let configuration = Configuration::default().with("key", "hunter2").with_variable("NAME", "hunter2");
        assert!(!format!("{configuration:?}").contains("hunter2"));
    }
}
