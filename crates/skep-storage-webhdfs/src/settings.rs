//! What the configuration says of how to talk to a cluster.

use std::time::Duration;

use reqwest::Certificate;
use reqwest::header::HeaderName;
use skep_storage::{Configuration, Error, Result};

use crate::cluster::Cluster;

/// It has no `Debug`, since it holds a token.
pub(crate) struct Settings {
    pub(crate) user: String,
    /// The user for whom `user` acts.
    pub(crate) proxied_user: Option<String>,
    pub(crate) token: Option<String>,
    pub(crate) umask: u16,
    pub(crate) csrf_header: HeaderName,
    pub(crate) certificates: Vec<Certificate>,
    pub(crate) connect_timeout: Duration,
    /// The longest that a server may stay silent.
    pub(crate) timeout: Duration,
    /// How long a call is tried again.
    pub(crate) patience: Duration,
}

impl Settings {
    pub(crate) fn new(configuration: &Configuration, cluster: &Cluster) -> Result<Self> {
        let time = |key, seconds| -> Result<_> {
            let time = parsed(configuration, key, duration, "it takes a time such as 30s")?;
            Ok(time.unwrap_or(Duration::from_secs(seconds)))
        };
        let user = configuration.get("skep.storage.webhdfs.user")?.or(configuration.variable("HADOOP_USER_NAME"));
        let umask = parsed(configuration, "fs.permissions.umask-mode", umask, "it takes a mask such as 022")?;
        let header = |name: &str| name.parse().ok();
        let csrf_header = parsed(configuration, "dfs.webhdfs.rest-csrf.custom-header", header, "it takes a name")?;
        Ok(Self {
            user: user.or_else(|| whoami::username().ok()).unwrap_or("anonymous".into()),
            proxied_user: configuration.variable("HADOOP_PROXY_USER"),
            token: crate::token::find(configuration, cluster)?,
            umask: umask.unwrap_or(0o022),
            csrf_header: csrf_header.unwrap_or(HeaderName::from_static("x-xsrf-header")),
            certificates: certificates(configuration)?,
            connect_timeout: time("dfs.webhdfs.socket.connect-timeout", 10)?,
            timeout: time("dfs.webhdfs.socket.read-timeout", 60)?,
            patience: time("skep.storage.webhdfs.retry-for", 30)?,
        })
    }
}

fn parsed<T>(
    configuration: &Configuration,
    key: &str,
    parse: impl Fn(&str) -> Option<T>,
    rule: &str,
) -> Result<Option<T>> {
    configuration.get(key)?.map(|text| parse(&text).ok_or_else(|| Error::setting(key, rule))).transpose()
}

fn certificates(configuration: &Configuration) -> Result<Vec<Certificate>> {
    let key = "skep.storage.webhdfs.certificates";
    let Some(file) = configuration.get(key)? else { return Ok(Vec::new()) };
    let text = std::fs::read(&file).map_err(|error| Error::setting(key, format!("cannot read {file}: {error}")))?;
    let certificates = Certificate::from_pem_bundle(&text).ok().filter(|all| !all.is_empty());
    certificates.ok_or_else(|| Error::setting(key, format!("{file} holds no certificate in PEM form")))
}

/// A time as Hadoop writes it. A bare number counts milliseconds.
fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let milliseconds = match unit.to_ascii_lowercase().as_str() {
        "" | "ms" => 1,
        "s" => 1000,
        "m" => 60_000,
        "h" => 3_600_000,
        "d" => 86_400_000,
        _ => return None,
    };
    Some(Duration::from_millis(u64::from(number.parse::<u32>().ok()?) * milliseconds))
}

/// An octal mask, or the permissions that stay, as in `u=rwx,g=rx,o=`.
fn umask(text: &str) -> Option<u16> {
    if let Ok(mask) = u16::from_str_radix(text, 8) {
        return Some(mask & 0o777);
    }
    let mut allowed = 0;
    for clause in text.split(',') {
        let (classes, rights) = clause.trim().split_once('=')?;
        let bits = |letters: &str, table: &[(char, u16)]| {
            letters.chars().try_fold(0, |bits, letter| Some(bits | table.iter().find(|row| row.0 == letter)?.1))
        };
        allowed |= bits(classes, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?
            & bits(rights, &[('r', 0o444), ('w', 0o222), ('x', 0o111)])?;
    }
    Some(0o777 & !allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_masks_are_read_as_hadoop_writes_them() {
        let times = ["250", "60s", "2M", "s", "1w"].map(|text| duration(text).map(|time| time.as_millis()));
        assert_eq!(times, [Some(250), Some(60_000), Some(120_000), None, None]);
        assert_eq!(["077", "u=rwx,g=rx,o=", "089", "u=z"].map(umask), [Some(0o077), Some(0o027), None, None]);
    }
}
